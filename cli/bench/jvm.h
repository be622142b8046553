// A child JVM that runs Microbenchmark.java one iteration at a time.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

#define DS_BENCH_CUTOFF_FLAG "-XX:PerMethodRecompilationCutoff=3"

struct ds_bench_jvm {
    const char *java;
    pid_t pid;
    FILE *replies; // a socket that is its stdin and stdout
    char *version;
};

/** Start @p java and wait until it is ready. By then it needs no file, and none is left. */
DS_MUST_CHECK struct ds_error *ds_bench_jvm_start(const char *java, bool low_cutoff,
                                                  struct ds_bench_jvm **ret);
void ds_bench_jvm_stop(struct ds_bench_jvm *jvm);
DS_DEFINE_CLEANUP(struct ds_bench_jvm *, ds_bench_jvm_stop)

/** Run the next iteration, and yield the CPU seconds that it took. */
DS_MUST_CHECK struct ds_error *ds_bench_jvm_iterate(struct ds_bench_jvm *jvm, double *ret);

/** Make it repeat its last iteration until it is stopped. */
void ds_bench_jvm_repeat(struct ds_bench_jvm *jvm);
