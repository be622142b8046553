libcore_a_SOURCES += \
	probe/process/identity.c probe/process/identity.h \
	probe/process/maps.c probe/process/maps.h \
	probe/process/memory.c probe/process/memory.h \
	probe/process/page_cache.c probe/process/page_cache.h \
	probe/process/process.c probe/process/process.h \
	probe/process/symbols.c probe/process/symbols.h \
	probe/process/text.c probe/process/text.h \
	probe/sources/agent.h probe/sources/agent_trampoline.c agent/channel.h \
	probe/sources/source.h \
	probe/target.c probe/target.h \
	probe/watch.h
