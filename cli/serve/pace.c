#include "cli/serve/pace.h"

#include <math.h>
#include <time.h>

#include "base/clock.h"

#define SHARE_OF_A_CORE 0.001

static double thread_cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

bool ds_pace_is_due(const struct ds_pace *pace)
{
    return ds_monotonic_seconds() >= pace->due_at;
}

void ds_pace_begin(struct ds_pace *pace)
{
    pace->cpu_at_start = thread_cpu_seconds();
}

void ds_pace_end(struct ds_pace *pace)
{
    double cost = thread_cpu_seconds() - pace->cpu_at_start;
    pace->due_at = ds_monotonic_seconds() + fmax(pace->shortest_pause_s, cost / SHARE_OF_A_CORE);
}
