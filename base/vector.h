// Growable arrays that live in an arena. A zeroed one is empty.
#pragma once

#include <string.h>

#include "base/arena.h"

#define DS_VECTOR(type) \
    struct { \
        __typeof__(type) *items; \
        size_t count, capacity; \
    }

/** Append a zeroed item and yield its address, which is good until the next push. */
#define DS_PUSH(arena, vector) \
    ((vector).items = ds_vector_grow(arena, (vector).items, (vector).count, &(vector).capacity, \
                                     sizeof(__typeof__(*(vector).items))), \
     &(vector).items[(vector).count++])

/** Loop with @p item pointing at each element in turn. */
#define DS_FOREACH(item, vector) \
    for (__typeof__(*(vector).items) *item = (vector).items; \
         (item) && (item) < (vector).items + (vector).count; (item)++)

#define DS_SORT(vector, compare) \
    ((vector).count \
         ? qsort((vector).items, (vector).count, sizeof(__typeof__(*(vector).items)), compare) \
         : (void)0)

/** -1, 0 or 1, for comparison functions. */
#define DS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline void *ds_vector_grow(struct ds_arena *arena, void *items, size_t count,
                                   size_t *capacity, size_t size)
{
    if (count >= *capacity) {
        *capacity = count ? 2 * count : 2;
        items = ds_arena_resize(arena, items, *capacity, size);
    }
    memset((char *)items + count * size, 0, size);
    return items;
}
