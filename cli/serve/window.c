#include "cli/serve/window.h"

struct ds_served_window *ds_served_window_create(struct ds_recording *recording)
{
    struct ds_served_window *window = ds_alloc(1, sizeof(*window));
    window->recording = recording;
    window->diagnosis = ds_diagnose(recording, NULL, 0);
    return ds_served_window_hold(window);
}

struct ds_served_window *ds_served_window_hold(struct ds_served_window *window)
{
    if (window)
        window->holders++;
    return window;
}

void ds_served_window_release(struct ds_served_window *window)
{
    if (!window || --window->holders > 0)
        return;
    ds_diagnosis_destroy(window->diagnosis);
    ds_recording_destroy(window->recording);
    free(window);
}
