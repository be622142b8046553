libcore_a_SOURCES += \
	analyzer/classify.c analyzer/classify.h \
	analyzer/diagnosis.h \
	analyzer/generated.c analyzer/generated.h \
	analyzer/report/layout.c analyzer/report/layout.h \
	analyzer/wording.c analyzer/wording.h

EXTRA_DIST += tests/unit/builder.h
