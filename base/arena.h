// Allocation. Nothing here returns NULL: out of memory, the program says so and exits with
// status 1. That is why the agent, which lives in someone's JVM, uses nothing from base/.
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "base/cleanup.h"

_Noreturn void ds_out_of_memory(void);

/** Zeroed heap memory, released with free(). */
__attribute__((returns_nonnull)) void *ds_alloc(size_t count, size_t size);
__attribute__((format(printf, 1, 0))) char *ds_vformat(const char *format, va_list arguments);
DS_PRINTF(1) char *ds_format(const char *format, ...);

/** Owns many allocations and frees them together. A zeroed one is empty; it may be moved. */
struct ds_arena {
    struct ds_arena_block *newest;
};

/** Free everything. The arena is then empty and may be used again. */
void ds_arena_clear(struct ds_arena *arena);

static inline void ds_arena_clear_at_scope_end(struct ds_arena *arena)
{
    ds_arena_clear(arena);
}

/** Zeroed memory. */
__attribute__((returns_nonnull)) void *ds_arena_alloc(struct ds_arena *arena, size_t count,
                                                      size_t size);

/** Like realloc, for NULL or memory of the same arena. Added bytes are not zeroed. */
__attribute__((returns_nonnull)) void *ds_arena_resize(struct ds_arena *arena, void *memory,
                                                       size_t count, size_t size);

/** A copy of @p text, or NULL for NULL. */
char *ds_arena_copy(struct ds_arena *arena, const char *text);
DS_PRINTF(2) char *ds_arena_format(struct ds_arena *arena, const char *format, ...);
