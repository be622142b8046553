// What the agent must avoid in some releases of HotSpot.
#pragma once

#include <stdbool.h>

/**
 * Whether a JVM with this java.vm.version can post CompiledMethodLoad. Older ones may crash on code
 * that is freed while its event waits in their queue (JDK-8173361, JDK-8245877, JDK-8305165).
 */
bool ds_release_survives_compile_events(const char *vm_version);
