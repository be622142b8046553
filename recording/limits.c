#include "recording/limits.h"

struct ds_error *ds_recording_check_size(size_t size)
{
    if (size <= DS_RECORDING_MOST_BYTES)
        return NULL;
    return ds_error_create(DS_ERROR_BAD_DATA, "it is larger than the size limit of %d MiB",
                           DS_RECORDING_MOST_MIB);
}

static size_t find_closing_quote(const char *text, size_t size, size_t opening)
{
    size_t at = opening + 1;
    while (at < size && text[at] != '"')
        at += text[at] == '\\' ? 2 : 1;
    return at;
}

struct ds_error *ds_recording_check_limits(const char *text, size_t size, bool *unfinished)
{
    DS_TRY(ds_recording_check_size(size));
    long depth = 0, values = 0;
    for (size_t at = 0; at < size; at++) {
        bool opens = text[at] == '{' || text[at] == '[';
        depth += opens - (text[at] == '}' || text[at] == ']');
        values += opens || text[at] == ',';
        if (text[at] == '"')
            at = find_closing_quote(text, size, at);

        if (depth > DS_RECORDING_MOST_DEPTH)
            return ds_error_create(DS_ERROR_BAD_DATA,
                                   "it is nested deeper than the nesting limit of %d levels",
                                   DS_RECORDING_MOST_DEPTH);
        if (values > DS_RECORDING_MOST_VALUES)
            return ds_error_create(DS_ERROR_BAD_DATA, "it holds more than the limit of %d values",
                                   DS_RECORDING_MOST_VALUES);
    }
    if (unfinished)
        *unfinished = depth > 0;
    return NULL;
}
