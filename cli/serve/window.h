// One finished window of a watch. It never changes, so threads share it without a lock.
#pragma once

#include <stdatomic.h>

#include "analyzer/diagnosis.h"

struct ds_served_window {
    atomic_uint holders;
    struct ds_recording *recording;
    struct ds_diagnosis *diagnosis;
};

/** Diagnose @p recording, and take it over. The caller holds the result. */
struct ds_served_window *ds_served_window_create(struct ds_recording *recording);

/** Both accept NULL. The last release frees the window. */
struct ds_served_window *ds_served_window_hold(struct ds_served_window *window);
void ds_served_window_release(struct ds_served_window *window);
DS_DEFINE_CLEANUP(struct ds_served_window *, ds_served_window_release)
