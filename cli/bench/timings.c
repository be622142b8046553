#include "cli/bench/timings.h"

#include <math.h>

#include "analyzer/wording.h"

#define PLATEAU_SPREAD 4

static int ascending(const void *a, const void *b)
{
    return DS_COMPARE(*(const double *)a, *(const double *)b);
}

double ds_timings_median(const struct ds_timings *timings, int first, int end)
{
    struct ds_timings sorted = *timings;
    qsort(sorted.seconds + first, end - first, sizeof(double), ascending);
    return sorted.seconds[(first + end) / 2];
}

bool ds_timings_end_in_cliff(const struct ds_timings *timings)
{
    int cliff = timings->count - DS_CLIFF_ITERATIONS;
    if (cliff < DS_CLIFF_ITERATIONS)
        return false;

    // The second bound keeps a lone spike just before the cliff from passing for its start.
    double least = fmax(DS_CLIFF_FACTOR * ds_timings_median(timings, 0, cliff),
                        ds_timings_median(timings, cliff, timings->count) / PLATEAU_SPREAD);
    for (int i = cliff; i < timings->count; i++) {
        if (timings->seconds[i] < least)
            return false;
    }
    return true;
}

const char *ds_timing_text(struct ds_arena *arena, double seconds)
{
    if (seconds < 0.9995e-3)
        return ds_arena_format(arena, "%s us", ds_amount_text(arena, seconds * 1e6));
    if (seconds < 0.9995)
        return ds_arena_format(arena, "%s ms", ds_amount_text(arena, seconds * 1e3));
    return ds_arena_format(arena, "%s s", ds_amount_text(arena, seconds));
}
