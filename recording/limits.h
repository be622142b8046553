// What a recording's file may hold. These bound the time and memory that reading one takes.
#pragma once

#include <stdbool.h>

#include "base/error.h"

#define DS_RECORDING_MOST_MIB 128
#define DS_RECORDING_MOST_BYTES ((size_t)DS_RECORDING_MOST_MIB << 20)
#define DS_RECORDING_MOST_VALUES 4000000
#define DS_RECORDING_MOST_DEPTH 32
#define DS_RECORDING_MOST_EXPANDED_MIB 512

// Errors here state the limit that was passed, but name no file and no remedy.
DS_MUST_CHECK struct ds_error *ds_recording_check_size(size_t size);

/**
 * Check JSON text against the limits without building it, which can take 80 times its size.
 * Sets @p unfinished, unless NULL, to whether the text ends inside an object or array.
 */
DS_MUST_CHECK struct ds_error *ds_recording_check_limits(const char *text, size_t size,
                                                         bool *unfinished);
