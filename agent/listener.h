// The socket on which watchers reach the agent. See DS_SOCKET_PREFIX.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct ds_listener {
    int socket;
    int file; // the removed file, which watchers open through /proc
};

bool ds_listener_open(pid_t run_pid, struct ds_listener *ret);
void ds_listener_close(const struct ds_listener *listener);

/** The next connection if it is from root or the JVM's own user, else -1. */
int ds_listener_accept(const struct ds_listener *listener);
