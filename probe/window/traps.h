// Books a source's counts to sites and threads.
#pragma once

#include "probe/hotspot/threads.h"
#include "probe/sources/source.h"
#include "probe/window/sites.h"

#define DS_REMEMBERED_THREADS 256

/** What one round of reading learns and need not read again. */
struct ds_trap_books {
    struct ds_window *window;
    struct ds_java_threads threads;
    struct ds_arena scratch;
    struct ds_examined examined; // the last one: a method's sites tend to come together
    uint64_t round;
    struct {
        uint32_t tid;
        uint64_t round;
        const char *name;
    } names[DS_REMEMBERED_THREADS];
};

void ds_trap_books_init(struct ds_trap_books *books, struct ds_window *window);
void ds_trap_books_deinit(struct ds_trap_books *books);

void ds_trap_books_next_round(struct ds_trap_books *books);

/** Call it when the window has been cleared. */
void ds_trap_books_next_window(struct ds_trap_books *books);

void ds_book_traps(struct ds_trap_books *books, const struct ds_trap_count *count);
void ds_book_lost(struct ds_window *window, uint64_t traps);
