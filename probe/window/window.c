#include "probe/window/window.h"

#include "probe/window/sites.h"

struct ds_seen_text {
    UT_hash_handle hh;
    char text[];
};

void ds_window_clear(struct ds_window *window)
{
    HASH_CLEAR(hh, window->methods);
    HASH_CLEAR(hh, window->compilations);
    HASH_CLEAR(hh, window->sites);
    HASH_CLEAR(hh, window->texts);
    ds_arena_clear(&window->arena);
    *window = (struct ds_window){
        .jvm = window->jvm, .trap_entry = window->trap_entry, .jvm_exited = window->jvm_exited};
}

uint64_t ds_window_trap_entry(struct ds_window *window)
{
    struct ds_blob blob;
    if (!window->trap_entry && ds_find_stub(window->jvm, DS_BLOB_UNCOMMON_TRAP, &blob))
        window->trap_entry = blob.code.start;
    return window->trap_entry;
}

const char *ds_window_text(struct ds_window *window, const char *text)
{
    if (!text)
        return NULL;
    size_t length = strlen(text);
    struct ds_seen_text *seen;
    HASH_FIND(hh, window->texts, text, length, seen);
    if (seen)
        return seen->text;
    if (window->text_bytes + sizeof(*seen) + length > DS_MOST_TEXT_BYTES)
        return NULL;
    window->text_bytes += sizeof(*seen) + length;
    seen = ds_arena_alloc(&window->arena, 1, sizeof(*seen) + length + 1);
    memcpy(seen->text, text, length + 1);
    HASH_ADD_KEYPTR(hh, window->texts, seen->text, length, seen);
    return seen->text;
}

void ds_add_note(struct ds_recording *recording, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    DS_CLEANUP(free) char *text = ds_vformat(format, arguments);
    va_end(arguments);
    *DS_PUSH(&recording->arena, recording->notes) = ds_arena_copy(&recording->arena, text);
}

void ds_window_note_shortfalls(const struct ds_window *window, struct ds_recording *recording)
{
    if (window->shortfalls & DS_SHORT_OF_SITES)
        ds_add_note(recording, "More than %d sites trapped. The traps of the others count as lost.",
                    DS_MOST_SITES);
    if (window->shortfalls & DS_SHORT_OF_METHODS)
        ds_add_note(recording, "Some methods are left out: a watch keeps %d, and %d MB of names.",
                    DS_MOST_METHODS, DS_MOST_TEXT_BYTES >> 20);
}
