#include "probe/window/traps.h"

#include "probe/hotspot/trap_sites.h"

#define MOST_CREDIBLE_COUNT (1LL << 40) // the agent's counters are the target's to write
#define MOST_TRAPS (1LL << 53)

void ds_trap_books_init(struct ds_trap_books *books, struct ds_window *window)
{
    *books = (struct ds_trap_books){.window = window, .round = 1};
    ds_java_threads_init(&books->threads, window->jvm);
}

void ds_trap_books_deinit(struct ds_trap_books *books)
{
    ds_java_threads_deinit(&books->threads);
    ds_arena_clear(&books->scratch);
}

static void forget_examined(struct ds_trap_books *books)
{
    ds_arena_clear(&books->scratch);
    books->examined = (struct ds_examined){0};
}

void ds_trap_books_next_round(struct ds_trap_books *books)
{
    forget_examined(books);
    books->threads.may_relist = true;
    books->round++;
}

void ds_trap_books_next_window(struct ds_trap_books *books)
{
    memset(books->names, 0, sizeof(books->names));
}

static int64_t credible(const struct ds_window *window, uint64_t traps)
{
    return traps < MOST_CREDIBLE_COUNT && window->traps < MOST_TRAPS ? (int64_t)traps : 0;
}

void ds_book_lost(struct ds_window *window, uint64_t traps)
{
    int64_t count = credible(window, traps);
    window->lost += count;
    window->traps += count;
}

static bool examine(struct ds_trap_books *books, const struct ds_blob *nmethod)
{
    if (books->examined.nmethod.compile_id == nmethod->compile_id)
        return true;
    forget_examined(books);
    if (ds_examine(books->window->jvm, nmethod, &books->scratch, &books->examined))
        return true;
    forget_examined(books);
    return false;
}

/** NULL if there is no room for it. */
static struct ds_seen_site *site_of(struct ds_trap_books *books, const struct ds_trap_count *count)
{
    struct ds_window *window = books->window;
    const struct ds_site_key key = {count->pc, count->request};
    struct ds_seen_site *known = ds_window_find_site(window, key);
    struct ds_blob blob;
    bool has_code = ds_blob_at(window->jvm, count->pc, &blob) && blob.kind == DS_BLOB_NMETHOD &&
                    blob.level == DS_C2_LEVEL;
    if (has_code && known && known->compilation &&
        known->compilation->compile_id == blob.compile_id)
        return known;

    // If no trap returns to this address now, the code that trapped has been freed since.
    bool is_there = has_code &&
                    ds_trap_returns_to(window->jvm, count->pc, ds_window_trap_entry(window)) &&
                    examine(books, &blob) &&
                    ds_pc_record_at(&books->examined.records, count->pc - blob.code.start);
    if (!is_there && known)
        return known;
    if (window->all_sites.count - window->silent_sites >= DS_MOST_SITES) {
        window->shortfalls |= DS_SHORT_OF_SITES;
        return NULL;
    }
    if (is_there)
        return ds_window_add_site(window, key, &books->examined);
    return ds_window_add_unresolved_site(window, key,
                                         window->jvm_exited
                                             ? "the JVM exited before the code could be read"
                                             : "the code was freed before it could be read");
}

// Engines rename a thread for each task, so its name is read in each round. One that can't be
// read, while the collector moves it or after the thread has ended, is the last that could.
static const char *name_of(struct ds_trap_books *books, uint32_t tid)
{
    __auto_type entry = &books->names[tid % DS_REMEMBERED_THREADS];
    if (entry->tid == tid && entry->round == books->round)
        return entry->name;
    DS_CLEANUP(ds_arena_clear) struct ds_arena scratch = {0};
    const char *name = ds_java_thread_name(&books->threads, tid, &scratch);
    if (name || entry->tid != tid)
        entry->name = ds_window_text(books->window, name);
    entry->tid = tid;
    entry->round = books->round;
    return entry->name;
}

static struct ds_thread_traps *find_thread(const struct ds_site *site, const char *name)
{
    DS_FOREACH (thread, site->threads) {
        if (thread->name == name)
            return thread;
    }
    return NULL;
}

static void book_thread(struct ds_window *window, struct ds_site *site, const char *name,
                        int64_t traps)
{
    struct ds_thread_traps *thread = find_thread(site, name);
    if (!thread && site->threads.count >= DS_MOST_THREADS_PER_SITE)
        thread = find_thread(site, name = NULL);
    if (!thread)
        thread = DS_PUSH(&window->arena, site->threads);
    thread->name = name;
    thread->traps += traps;
}

void ds_book_traps(struct ds_trap_books *books, const struct ds_trap_count *count)
{
    struct ds_window *window = books->window;
    int64_t traps = credible(window, count->traps);
    struct ds_seen_site *site = traps ? site_of(books, count) : NULL;
    if (!site) {
        ds_book_lost(window, count->traps);
        return;
    }
    if (!site->facts.traps) {
        site->facts.first_trap_s = window->now;
        ds_site_add_bytecode(window, site);
    }
    site->facts.last_trap_s = window->now;
    site->facts.traps += traps;
    window->traps += traps;
    book_thread(window, &site->facts, name_of(books, count->tid), traps);
}
