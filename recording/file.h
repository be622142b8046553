// A recording's versioned JSON file.
#pragma once

#include "base/error.h"
#include "recording/recording.h"

/** Fail now if ds_recording_save could not write @p path later. Leaves nothing behind. */
DS_MUST_CHECK struct ds_error *ds_recording_check_writable(const char *path);

/** Write atomically: after any failure, @p path holds what it held before. */
DS_MUST_CHECK struct ds_error *ds_recording_save(const struct ds_recording *recording,
                                                 const char *path);

/** Read a file, or stdin for "-". The promises of recording.h hold whatever it contains. */
DS_MUST_CHECK struct ds_error *ds_recording_load(const char *path, struct ds_recording **ret);

/** Like ds_recording_load, for a file's @p size bytes in memory. Errors call it @p name. */
DS_MUST_CHECK struct ds_error *ds_recording_parse(const char *name, const char *text, size_t size,
                                                  struct ds_recording **ret);
