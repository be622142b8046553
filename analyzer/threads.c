#include "analyzer/threads.h"

#include "analyzer/cost.h"
#include "analyzer/generated.h"
#include "analyzer/order.h"

static int by_name(const void *left, const void *right)
{
    const struct ds_thread_traps *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static int by_traps(const void *left, const void *right)
{
    const struct ds_thread_traps *a = left, *b = right;
    DS_ORDER_BY(DS_COMPARE(b->traps, a->traps));
    return by_name(a, b);
}

static struct ds_tally merged(struct ds_tally tally)
{
    DS_SORT(tally, by_name);
    size_t kept = 0;
    DS_FOREACH (entry, tally) {
        if (kept > 0 && by_name(&tally.items[kept - 1], entry) == 0)
            tally.items[kept - 1].traps = ds_add_counts(tally.items[kept - 1].traps, entry->traps);
        else
            tally.items[kept++] = *entry;
    }
    tally.count = kept;
    DS_SORT(tally, by_traps);
    return tally;
}

struct ds_tally ds_finding_threads(struct ds_arena *arena, const struct ds_finding *finding)
{
    struct ds_tally threads = {0};
    DS_FOREACH (site, finding->sites) {
        DS_FOREACH (thread, (*site)->threads) {
            if (thread->name)
                *DS_PUSH(arena, threads) = *thread;
        }
    }
    return merged(threads);
}

struct ds_tally ds_finding_queries(struct ds_arena *arena, const struct ds_finding *finding)
{
    struct ds_tally threads = ds_finding_threads(arena, finding), queries = {0};
    DS_FOREACH (thread, threads) {
        const char *id = ds_query_id(arena, thread->name);
        if (id)
            *DS_PUSH(arena, queries) = (struct ds_thread_traps){id, thread->traps};
    }
    return merged(queries);
}
