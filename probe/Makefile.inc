libcore_a_SOURCES += \
	probe/process/identity.c probe/process/identity.h \
	probe/process/maps.c probe/process/maps.h \
	probe/process/memory.c probe/process/memory.h \
	probe/process/page_cache.c probe/process/page_cache.h \
	probe/process/process.c probe/process/process.h \
	probe/process/segments.c probe/process/segments.h \
	probe/process/symbols.c probe/process/symbols.h \
	probe/process/text.c probe/process/text.h \
	probe/process/thread_limit.c probe/process/thread_limit.h \
	probe/process/attach.c probe/process/attach.h \
	probe/process/attach_check.c probe/process/attach_check.h \
	probe/process/attach_courier.c probe/process/attach_courier.h \
	probe/process/attach_helper.c probe/process/attach_helper.h \
	probe/process/attach_socket.c probe/process/attach_socket.h \
	probe/process/perf_data.c probe/process/perf_data.h \
	probe/sources/agent.c probe/sources/agent.h \
	probe/sources/agent_library.c probe/sources/agent_library.h \
	probe/sources/agent_link.c probe/sources/agent_link.h \
	probe/sources/agent_table.c probe/sources/agent_table.h \
	probe/sources/agent_trampoline.c \
	probe/sources/choice.c probe/sources/choice.h \
	probe/sources/source.h \
	probe/target.c probe/target.h \
	probe/watch.c probe/watch.h
