#include "base/arena.h"

#include <string.h>

// One malloc each, so that the sanitizers see every bound.
struct ds_arena_block {
    struct ds_arena_block *older, *newer;
    max_align_t payload[];
};

void ds_out_of_memory(void)
{
    fputs("deoptscope: out of memory; raise its memory limit and try again\n", stderr);
    _exit(EXIT_FAILURE);
}

void *ds_alloc(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        ds_out_of_memory();
    return memory;
}

char *ds_vformat(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        ds_out_of_memory();
    return text;
}

char *ds_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = ds_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void ds_arena_clear(struct ds_arena *arena)
{
    while (arena->newest) {
        struct ds_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}

void *ds_arena_resize(struct ds_arena *arena, void *memory, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, sizeof(struct ds_arena_block), &bytes))
        ds_out_of_memory();

    struct ds_arena_block *block = memory ? (struct ds_arena_block *)memory - 1 : NULL;
    block = realloc(block, bytes);
    if (!block)
        ds_out_of_memory();
    if (!memory)
        *block = (struct ds_arena_block){.older = arena->newest};
    if (block->older)
        block->older->newer = block;
    if (block->newer)
        block->newer->older = block;
    else
        arena->newest = block;
    return block->payload;
}

void *ds_arena_alloc(struct ds_arena *arena, size_t count, size_t size)
{
    return memset(ds_arena_resize(arena, NULL, count, size), 0, count * size);
}

char *ds_arena_copy(struct ds_arena *arena, const char *text)
{
    if (!text)
        return NULL;
    size_t size = strlen(text) + 1;
    return memcpy(ds_arena_resize(arena, NULL, size, 1), text, size);
}

char *ds_arena_format(struct ds_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    DS_CLEANUP(free) char *text = ds_vformat(format, arguments);
    va_end(arguments);
    return ds_arena_copy(arena, text);
}
