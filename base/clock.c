#include "base/clock.h"

#include <time.h>

double ds_clock_seconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double ds_monotonic_seconds(void)
{
    return ds_clock_seconds(CLOCK_MONOTONIC);
}

double ds_unix_seconds(void)
{
    return ds_clock_seconds(CLOCK_REALTIME);
}

void ds_sleep(double seconds)
{
    if (seconds <= 0)
        return;
    struct timespec span = {.tv_sec = (time_t)seconds};
    span.tv_nsec = (long)((seconds - (double)span.tv_sec) * 1e9);
    nanosleep(&span, NULL);
}

double ds_thread_cpu_seconds(void)
{
    return ds_clock_seconds(CLOCK_THREAD_CPUTIME_ID);
}
