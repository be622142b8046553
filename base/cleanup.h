// Scope-bound cleanup, so that early returns leak nothing.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DS_MUST_CHECK __attribute__((warn_unused_result))
#define DS_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define DS_ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/** Pass the variable to @p destroy when it leaves scope. Needs a matching DS_DEFINE_CLEANUP. */
#define DS_CLEANUP(destroy) __attribute__((cleanup(destroy##_at_scope_end)))

#define DS_DEFINE_CLEANUP(type, destroy) \
    static inline void destroy##_at_scope_end(__typeof__(type) *variable) \
    { \
        if (*variable) \
            destroy(*variable); \
    }

/** Yield a pointer and null the variable, so that its cleanup does nothing. */
#define DS_TAKE(variable) \
    ({ \
        __typeof__(variable) taken = (variable); \
        (variable) = NULL; \
        taken; \
    })

DS_DEFINE_CLEANUP(FILE *, fclose)

static inline void free_at_scope_end(void *variable)
{
    free(*(void **)variable);
}

static inline void close_at_scope_end(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}
