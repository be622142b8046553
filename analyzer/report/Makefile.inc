libcore_a_SOURCES += \
	analyzer/fleet.h \
	analyzer/report/escape.c analyzer/report/escape.h \
	analyzer/report/folded.h \
	analyzer/report/report.h
