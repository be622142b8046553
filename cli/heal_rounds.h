// The course of `heal`: watch, heal, and watch again until nothing more can be done.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct ds_heal_options {
    pid_t pid;
    double seconds; // of each watch
    bool dry_run;
    uint32_t least_cutoff; // 0 to leave the cutoffs alone
};

/** Prints its report as it goes. */
DS_MUST_CHECK struct ds_error *ds_heal_in_rounds(const struct ds_heal_options *options,
                                                 bool *storm_remains);
