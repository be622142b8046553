#include "probe/window/scan.h"

#include "probe/hotspot/flags.h"
#include "probe/hotspot/trap_sites.h"

// Budgets are kept from well below the share that is reported, so that later recordings of the
// same JVM find a trend. The largest few are kept however small they are.
#define KEPT_SHARE_OF_LIMIT 0.25
#define FEWEST_BUDGETS_KEPT 10
#define MOST_BUDGETS_KEPT 1000

struct candidate {
    struct ds_blob nmethod;
    int64_t summed_decompiles;
    bool holds_silent_traps;
};

struct scanner {
    struct ds_window *window;
    struct ds_scan *scan;
    int64_t notable_decompiles;
    DS_VECTOR(struct candidate) candidates;
};

static ds_trap_sites sites_of(const struct ds_window *window, const struct ds_examined *examined,
                              struct ds_arena *arena)
{
    struct ds_code code = ds_read_code(window->jvm, &examined->nmethod, arena);
    return ds_find_trap_sites(&code, &examined->records, window->trap_entry, arena);
}

static bool never_recompiles(const struct ds_trap_site *site)
{
    return site->decoded && ds_request_action(site->load.request) == DS_ACTION_NONE;
}

static void survey_c2(struct scanner *scanner, const struct ds_blob *nmethod)
{
    DS_CLEANUP(ds_arena_clear) struct ds_arena scratch = {0};
    struct ds_examined examined;
    scanner->scan->live_c2_nmethods++;
    if (!ds_examine(scanner->window->jvm, nmethod, &scratch, &examined))
        return;
    struct candidate candidate = {*nmethod, examined.summed_decompiles, false};
    ds_trap_sites sites = sites_of(scanner->window, &examined, &scratch);
    DS_FOREACH (site, sites) {
        scanner->scan->trap_sites++;
        scanner->scan->undecoded_trap_sites += !site->decoded;
        candidate.holds_silent_traps |= never_recompiles(site);
    }
    if (candidate.holds_silent_traps || candidate.summed_decompiles > 0)
        *DS_PUSH(&scanner->scan->arena, scanner->candidates) = candidate;
}

// A method that is barred from C2, or waits for it, runs as C1 code.
static void survey_c1(struct scanner *scanner, const struct ds_blob *nmethod)
{
    const struct ds_jvm *jvm = scanner->window->jvm;
    struct ds_method facts = ds_unknown_method;
    struct ds_method_counters counters;
    ds_read_method_bars(jvm, nmethod->method, &facts);
    if (facts.barred_from_c2 != 1 && facts.barred_from_osr != 1 &&
        (!ds_read_counters(jvm, nmethod->method, &counters) ||
         counters.decompiles < scanner->notable_decompiles))
        return;
    struct ds_seen_method *method = ds_window_method(scanner->window, nmethod->method);
    if (method)
        *DS_PUSH(&scanner->scan->arena, scanner->scan->notable_methods) = method;
}

static bool survey(void *context, const struct ds_blob *blob)
{
    struct scanner *scanner = context;
    const struct ds_jvm *jvm = scanner->window->jvm;
    for (size_t i = 0; i < jvm->heap_count; i++) {
        if (blob->address >= jvm->heaps[i].low && blob->address < jvm->heaps[i].end)
            scanner->scan->used_bytes[i] += (int64_t)blob->block_bytes;
    }
    if (blob->kind != DS_BLOB_NMETHOD)
        return true;
    scanner->scan->nmethods++;
    if (blob->state == DS_NMETHOD_IN_USE)
        (blob->level == DS_C2_LEVEL ? survey_c2 : survey_c1)(scanner, blob);
    return true;
}

static void keep_silent_sites(struct ds_window *window, const struct ds_examined *examined,
                              struct ds_arena *scratch)
{
    ds_trap_sites sites = sites_of(window, examined, scratch);
    DS_FOREACH (site, sites) {
        const struct ds_site_key key = {examined->nmethod.code.start + site->record.pc_offset,
                                        site->load.request};
        const struct ds_seen_site *known = ds_window_find_site(window, key);
        if (!never_recompiles(site) ||
            (known && known->compilation &&
             known->compilation->compile_id == examined->nmethod.compile_id))
            continue;
        if (window->silent_sites >= DS_MOST_SILENT_SITES) {
            window->shortfalls |= DS_SHORT_OF_SILENT_SITES;
            return;
        }
        window->silent_sites++;
        ds_window_add_site(window, key, examined);
    }
}

static void keep(struct ds_window *window, const struct candidate *candidate, bool for_its_budget)
{
    DS_CLEANUP(ds_arena_clear) struct ds_arena scratch = {0};
    struct ds_examined examined;
    bool for_its_traps =
        candidate->holds_silent_traps && !(window->shortfalls & DS_SHORT_OF_SILENT_SITES);
    if (!(for_its_budget || for_its_traps) ||
        !ds_examine(window->jvm, &candidate->nmethod, &scratch, &examined))
        return;
    if (for_its_budget)
        ds_window_compilation(window, &examined);
    if (for_its_traps)
        keep_silent_sites(window, &examined, &scratch);
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->summed_decompiles != b->summed_decompiles
               ? DS_COMPARE(b->summed_decompiles, a->summed_decompiles)
               : DS_COMPARE(b->nmethod.compile_id, a->nmethod.compile_id);
}

void ds_scan_code(struct ds_window *window, struct ds_scan *ret)
{
    *ret = (struct ds_scan){0};
    struct scanner scanner = {.window = window, .scan = ret, .notable_decompiles = INT64_MAX};
    int64_t cutoff;
    if (ds_read_flag(window->jvm, "PerMethodRecompilationCutoff", &cutoff) && cutoff >= 0) {
        int64_t limit = cutoff / 2 + 1;
        scanner.notable_decompiles = 1 + (int64_t)(KEPT_SHARE_OF_LIMIT * (double)limit);
    }
    ret->complete = ds_walk_code_cache(window->jvm, survey, &scanner);

    // Worst first, so that whatever finds no room matters least.
    DS_SORT(scanner.candidates, compare_candidates);
    for (size_t rank = 0; rank < scanner.candidates.count; rank++) {
        const struct candidate *candidate = &scanner.candidates.items[rank];
        int64_t least = rank < FEWEST_BUDGETS_KEPT ? 1 : scanner.notable_decompiles;
        keep(window, candidate, rank < MOST_BUDGETS_KEPT && candidate->summed_decompiles >= least);
    }
}

void ds_scan_record(const struct ds_scan *scan, const struct ds_window *window,
                    struct ds_recording *recording)
{
    const struct ds_jvm *jvm = window->jvm;
    struct ds_code_cache_facts *facts = &recording->code_cache;
    DS_FOREACH (method, scan->notable_methods)
        ds_method_ref(*method, recording);
    if (!scan->complete)
        return;
    facts->nmethods = scan->nmethods;
    facts->live_c2_nmethods = scan->live_c2_nmethods;
    facts->trap_sites = scan->trap_sites;
    facts->undecoded_trap_sites = scan->undecoded_trap_sites;
    for (size_t i = 0; i < jvm->heap_count; i++) {
        const struct ds_code_heap *heap = &jvm->heaps[i];
        const char *name = ds_code_heap_name(jvm, heap, &recording->arena);
        *DS_PUSH(&recording->arena, facts->heaps) = (struct ds_code_heap_usage){
            name, (int64_t)(heap->end - heap->low), scan->used_bytes[i]};
    }
}
