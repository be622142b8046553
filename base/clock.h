#pragma once

#include <sys/types.h>

/** Seconds on a clock that never jumps. */
double ds_monotonic_seconds(void);

/** Seconds since 1970. */
double ds_unix_seconds(void);

/** Sleep, but wake early when a signal is handled. */
void ds_sleep(double seconds);

/** 0 if @p clock cannot be read, as that of a process which has exited. */
double ds_clock_seconds(clockid_t clock);

/** CPU seconds that the calling thread has used. */
double ds_thread_cpu_seconds(void);
