// Keeps a watch going in the foreground.
#pragma once

#include "probe/watch.h"

/**
 * Poll until the window is @p seconds long, the user interrupts or the JVM exits. On a terminal,
 * progress shows on stderr after @p label.
 */
void ds_follow(struct ds_watch *watch, const char *label, double seconds);
