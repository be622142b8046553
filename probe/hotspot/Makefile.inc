libcore_a_SOURCES += \
	probe/hotspot/bytecode.c probe/hotspot/bytecode.h \
	probe/hotspot/code_cache.c probe/hotspot/code_cache.h \
	probe/hotspot/constant_pool.c probe/hotspot/constant_pool.h \
	probe/hotspot/flags.c probe/hotspot/flags.h \
	probe/hotspot/java_heap.c probe/hotspot/java_heap.h \
	probe/hotspot/jvm.c probe/hotspot/jvm.h \
	probe/hotspot/layout.c probe/hotspot/layout.h \
	probe/hotspot/method.c probe/hotspot/method.h \
	probe/hotspot/opcodes.c probe/hotspot/opcodes.h \
	probe/hotspot/profile.c probe/hotspot/profile.h \
	probe/hotspot/read.c probe/hotspot/read.h \
	probe/hotspot/scopes.c probe/hotspot/scopes.h \
	probe/hotspot/threads.c probe/hotspot/threads.h \
	probe/hotspot/trap_decoder.c probe/hotspot/trap_decoder.h \
	probe/hotspot/trap_request.c probe/hotspot/trap_request.h \
	probe/hotspot/trap_sites.c probe/hotspot/trap_sites.h \
	probe/hotspot/vmstructs.c probe/hotspot/vmstructs.h \
	probe/hotspot/zgc.c probe/hotspot/zgc.h

unit_tests += \
	tests/unit/debug_records_test tests/unit/layout_test tests/unit/live_reading_test \
	tests/unit/trap_decoder_test
