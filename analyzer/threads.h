// Who took a finding's traps, summed over its sites.
#pragma once

#include "analyzer/diagnosis.h"

/** Distinct names, most traps first. */
struct ds_tally {
    struct ds_thread_traps *items;
    size_t count, capacity;
};

/** Threads with no known name are left out. */
struct ds_tally ds_finding_threads(struct ds_arena *arena, const struct ds_finding *finding);

/** By the query ids in those threads' names. */
struct ds_tally ds_finding_queries(struct ds_arena *arena, const struct ds_finding *finding);
