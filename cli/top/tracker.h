// Turns a watch into frames. Rates are those of the last second. Findings are those of the last
// whole window, or of the current one as soon as that is worse: a storm shows at once, and goes
// when it has been healed.
#pragma once

#include "cli/top/frame.h"
#include "probe/watch.h"

struct ds_top_tracker;

/** @p watch must outlive the tracker. */
struct ds_top_tracker *ds_top_tracker_create(struct ds_watch *watch, double window_seconds);
void ds_top_tracker_destroy(struct ds_top_tracker *tracker);
DS_DEFINE_CLEANUP(struct ds_top_tracker *, ds_top_tracker_destroy)

/** Whether a second has passed since the last frame. */
bool ds_top_tracker_is_due(const struct ds_top_tracker *tracker);

/** The next frame, which the caller owns. */
struct ds_top_frame *ds_top_tracker_advance(struct ds_top_tracker *tracker);
