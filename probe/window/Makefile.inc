libcore_a_SOURCES += \
	probe/window/census.c probe/window/census.h \
	probe/window/compilations.c probe/window/compilations.h \
	probe/window/jvm_facts.c probe/window/jvm_facts.h \
	probe/window/methods.c probe/window/methods.h \
	probe/window/samples.c probe/window/samples.h \
	probe/window/scan.c probe/window/scan.h \
	probe/window/sites.c probe/window/sites.h \
	probe/window/timeline.c probe/window/timeline.h \
	probe/window/traps.c probe/window/traps.h \
	probe/window/window.c probe/window/window.h

unit_tests += tests/unit/timeline_test
