libcore_a_SOURCES += \
	agent/guard_events.h \
	probe/sources/guard_events.c probe/sources/guard_events.h
