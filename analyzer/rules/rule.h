// What the rules share. Each rule adds its findings in any order; ds_diagnose sorts them.
#pragma once

#include "analyzer/classify.h"
#include "analyzer/cost.h"
#include "analyzer/wording.h"

struct ds_analysis {
    struct ds_diagnosis *diagnosis; // with its sites in order
    struct ds_arena *arena;         // the diagnosis's
    const struct ds_recording *recording;
    const struct ds_recording *const *earlier;
    size_t earlier_count;
    struct ds_costs costs;
    const struct ds_method_summary *summaries; // by method
};

/** An info finding with all else unknown. The pointer is good until the next one is added. */
struct ds_finding *ds_add_finding(struct ds_analysis *analysis, enum ds_kind kind,
                                  const struct ds_method *method);

/** Add evidence. The first site gives the finding its bci, line, reason and action. */
void ds_add_evidence(struct ds_analysis *analysis, struct ds_finding *finding,
                     const struct ds_site *site);

/** Set the finding's cpu_share and cores. */
void ds_charge(const struct ds_analysis *analysis, struct ds_finding *finding, double samples);

/** Add a sentence to the finding's why. */
DS_PRINTF(3)
void ds_explain(struct ds_analysis *analysis, struct ds_finding *finding, const char *format, ...);

/** Set the finding's rule and show its arithmetic, for a first site that the cutoff froze. */
void ds_explain_cutoff(struct ds_analysis *analysis, struct ds_finding *finding);

/** Name the largest parts of the compilation's summed decompilations, if it has several. */
void ds_explain_contributors(struct ds_analysis *analysis, struct ds_finding *finding,
                             const struct ds_compilation *compilation);

/** Such as "201 (PerMethodRecompilationCutoff=400 / 2 + 1)". The flag must be known. */
const char *ds_per_method_limit_text(struct ds_analysis *analysis);

// ds_find_loops groups and weighs the sites that fired, and has one of these describe each group.
void ds_describe_cutoff_loop(struct ds_analysis *analysis, struct ds_finding *finding);
void ds_describe_exception_loop(struct ds_analysis *analysis, struct ds_finding *finding);
void ds_describe_trap_loop(struct ds_analysis *analysis, struct ds_finding *finding);

void ds_find_loops(struct ds_analysis *analysis);
void ds_find_recompile_churn(struct ds_analysis *analysis);
void ds_find_not_compilable(struct ds_analysis *analysis);
void ds_find_code_cache_full(struct ds_analysis *analysis);
void ds_find_armed(struct ds_analysis *analysis);
void ds_find_near_cutoff(struct ds_analysis *analysis);
