// Memory that reads an image, and damages it step by step while it is being read.
#pragma once

#include "tests/fuzz/image.h"

#define MOST_STEPS 128

/** As it stands in a fuzzer's input. */
struct __attribute__((packed)) step {
    uint8_t kind;
    uint8_t delay;   // how long after the step before, so that two reads can disagree
    uint16_t read;   // where: one of the image's reads
    uint16_t offset; // and a place in it
    uint64_t value;
};

struct damaged_memory {
    struct ds_memory memory;
    struct image image;
    size_t first_read; // the image's reads before this one are spared

    const struct step *steps;
    size_t step_count, steps_taken, reads_waited;
    struct {
        uint64_t address, word;
    } originals[MOST_STEPS];
};

void damage_init(struct damaged_memory *damaged);

/** Take the steps in @p data as the memory is read. */
void damage_begin(struct damaged_memory *damaged, const uint8_t *data, size_t size,
                  size_t first_read);
void damage_undo(struct damaged_memory *damaged);
