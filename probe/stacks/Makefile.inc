libcore_a_SOURCES += \
	probe/stacks/libraries.c probe/stacks/libraries.h \
	probe/stacks/names.c probe/stacks/names.h \
	probe/stacks/ring.c probe/stacks/ring.h \
	probe/stacks/sampler.c probe/stacks/sampler.h \
	probe/stacks/threads.c probe/stacks/threads.h \
	probe/stacks/unwinder.c probe/stacks/unwinder.h

unit_tests += tests/unit/sampler_test
