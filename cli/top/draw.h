#pragma once

#include "cli/top/view.h"

/** Draw the whole screen, at whatever size it has now. */
void ds_top_draw(struct ds_top_view *view);
