// What happens at each trap. A seat is one watcher's table and orders.
#pragma once

#include <stdbool.h>

#include "agent/channel.h"

struct ds_seat;

/** Start counting into a new table, whose sealed memfd the caller gets in @p table_fd. */
enum ds_agent_status ds_seat_open(struct ds_seat **ret, int *table_fd);

/** Returns once no thread uses the seat any more. Its orders lapse. */
void ds_seat_close(struct ds_seat *seat);

bool ds_seats_in_use(void);

/** Replaces a pending order for the same pc. @p index is its place in ds_table.healed. */
enum ds_agent_status ds_seat_order(struct ds_seat *seat, const struct ds_channel_order *order,
                                   uint32_t *index);

/** Tell every watcher of new code. */
void ds_hook_compiled(const void *code);

/** From now on, pass each request through @p filter. */
void ds_hook_set_filter(int32_t (*filter)(uint64_t pc, int32_t request));

/** Called by ds_hook_entry, in Java state. Returns the request to deliver. */
int32_t ds_hook_trap(uint64_t pc, int32_t request);
