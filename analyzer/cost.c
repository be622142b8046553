#include "analyzer/cost.h"

#include <math.h>

// Samples that only circumstance ties to a trap are capped at what one trap can cost, so that a
// rare trap is not blamed for a JVM that interprets or deoptimizes for other reasons. Handling
// one takes about 10 us. After it, a loop is interpreted for up to 1,024 iterations.
#define MOST_HANDLING_SECONDS 0.001
#define MOST_INTERPRETING_SECONDS 0.02

double ds_ratio(double amount, double whole)
{
    return amount >= 0 && whole > 0 && isfinite(amount / whole) ? amount / whole : DS_UNKNOWN;
}

int64_t ds_add_counts(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a > 0 ? a : 0, b > 0 ? b : 0, &sum) ? INT64_MAX : sum;
}

/** Returns the deoptimization samples of no known site. */
static double tally_samples(struct ds_costs *costs, const struct ds_profile *profile)
{
    double unplaced = 0;
    DS_FOREACH (stack, profile->stacks) {
        double samples = fmax(0, (double)stack->samples);
        costs->process += samples;
        if (stack->activity == DS_ACTIVITY_DEOPT) {
            costs->deoptimizing += samples;
            *(stack->site == DS_UNKNOWN ? &unplaced : &costs->of_site[stack->site]) += samples;
        } else if (stack->activity == DS_ACTIVITY_INTERPRETED) {
            costs->all_interpreted += samples;
            if (stack->method != DS_UNKNOWN)
                costs->interpreted[stack->method] += samples;
        } else if (stack->activity == DS_ACTIVITY_C1 && stack->method != DS_UNKNOWN) {
            costs->in_c1[stack->method] += samples;
        }
    }
    return unplaced;
}

static void spread_unplaced(struct ds_costs *costs, const struct ds_recording *recording,
                            double unplaced)
{
    double per_trap = fmin(ds_ratio(unplaced, (double)ds_recording_traps(recording)),
                           MOST_HANDLING_SECONDS / costs->sample_seconds);
    for (size_t i = 0; per_trap > 0 && i < recording->sites.count; i++)
        costs->of_site[i] += per_trap * fmax(0, (double)recording->sites.items[i].traps);
}

// A trap leaves every method of its inlining chain to the interpreter.
static void charge_interpretation(struct ds_costs *costs, const struct ds_diagnosis *diagnosis)
{
    const struct ds_recording *recording = diagnosis->recording;
    DS_CLEANUP(free) double *traps = ds_alloc(recording->methods.count + 1, sizeof(*traps));
    DS_FOREACH (site, diagnosis->sites) {
        DS_FOREACH (frame, (*site)->frames)
            traps[frame->method] += fmax(0, (double)(*site)->traps);
    }
    double most_per_trap = MOST_INTERPRETING_SECONDS / costs->sample_seconds;
    DS_FOREACH (site, diagnosis->sites) {
        if ((*site)->traps <= 0)
            break;
        DS_FOREACH (frame, (*site)->frames) {
            double per_trap = costs->interpreted[frame->method] / traps[frame->method];
            costs->of_site[*site - recording->sites.items] +=
                fmin(per_trap, most_per_trap) * (double)(*site)->traps;
        }
    }
    for (size_t i = 0; i < recording->methods.count; i++) {
        if (traps[i] > 0)
            costs->interpreted[i] = fmax(0, costs->interpreted[i] - most_per_trap * traps[i]);
    }
}

struct ds_costs ds_share_costs(struct ds_arena *arena, const struct ds_diagnosis *diagnosis)
{
    const struct ds_recording *recording = diagnosis->recording;
    const struct ds_profile *profile = &recording->profile;
    struct ds_costs costs = {
        .of_site = ds_arena_alloc(arena, recording->sites.count, sizeof(double)),
        .interpreted = ds_arena_alloc(arena, recording->methods.count, sizeof(double)),
        .in_c1 = ds_arena_alloc(arena, recording->methods.count, sizeof(double)),
        .sample_seconds = profile->sample_seconds,
    };
    if (profile->unavailable || !(profile->sample_seconds > 0))
        return costs;

    spread_unplaced(&costs, recording, tally_samples(&costs, profile));
    charge_interpretation(&costs, diagnosis);

    // Threads that were never sampled still count towards the whole.
    double cpu_seconds =
        fmax(0, recording->user_s) + (profile->includes_kernel ? fmax(0, recording->system_s) : 0);
    costs.process = fmax(costs.process, ds_ratio(cpu_seconds, profile->sample_seconds));
    return costs;
}

double ds_cpu_share(const struct ds_costs *costs, double samples)
{
    return fmin(1, ds_ratio(samples, costs->process));
}

double ds_cores(const struct ds_costs *costs, double samples, double seconds)
{
    return costs->process > 0 ? ds_ratio(samples * costs->sample_seconds, seconds) : DS_UNKNOWN;
}

bool ds_is_surely_costly(const struct ds_costs *costs, double samples, double seconds)
{
    double two_deviations_fewer = samples - 2 * sqrt(samples);
    return ds_cores(costs, two_deviations_fewer, seconds) >= DS_COSTLY_CORES;
}
