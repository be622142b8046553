// The agent's one thread, which answers watchers and sleeps otherwise.
#pragma once

#include "agent/listener.h"

/** On success the thread owns @p listener. */
bool ds_server_start(const struct ds_listener *listener);
