// The CPU time of each iteration of one run, and the cliff in it.
#pragma once

#include <stdbool.h>

#include "base/arena.h"

#define DS_BENCH_ITERATIONS 100

// A recompilation slows one iteration. A cliff slows this many in a row, by at least this factor.
#define DS_CLIFF_ITERATIONS 5
#define DS_CLIFF_FACTOR 10

struct ds_timings {
    double seconds[DS_BENCH_ITERATIONS];
    int count;
};

/** The median of the iterations from @p first up to, but without, @p end. */
double ds_timings_median(const struct ds_timings *timings, int first, int end);

/** Whether each of the last DS_CLIFF_ITERATIONS is far slower than the median of all before. */
bool ds_timings_end_in_cliff(const struct ds_timings *timings);

/** 250 us, 4.2 ms, 1.3 s */
const char *ds_timing_text(struct ds_arena *arena, double seconds);
