#pragma once

#include "cli/top/view.h"

/** Draw the titles on screen line @p top, and below them as many rows as the view's page holds. */
void ds_top_draw_table(struct ds_top_view *view, int top);
