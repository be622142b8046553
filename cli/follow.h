// Keeps a watch going in the foreground.
#pragma once

#include "probe/watch.h"

/**
 * Poll until the window is @p seconds long, the user interrupts or the JVM exits. On a terminal,
 * progress shows on stderr after @p label.
 */
void ds_follow(struct ds_watch *watch, const char *label, double seconds);

/** Like ds_watch_start, but gives a JVM that is still starting a few seconds to come up. */
DS_MUST_CHECK struct ds_error *ds_start_watching(pid_t pid, const struct ds_watch_options *options,
                                                 struct ds_watch **ret);
