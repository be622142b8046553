#include "tests/fuzz/damage.h"

#define WORD sizeof(uint64_t)
#define FIRST_DELAY 192 // most steps have none
#define READS_PER_DELAY 16

enum step_kind {
    STEP_SET_1_BYTE,
    STEP_SET_2_BYTES,
    STEP_SET_4_BYTES,
    STEP_SET_8_BYTES,
    STEP_NUDGE,
    STEP_POINT_ELSEWHERE, // at something readable, which makes for wrong types and cycles
    STEP_UNMAP,
    STEP_KINDS,
};

static uint64_t place(const struct damaged_memory *damaged, uint16_t read, uint16_t offset)
{
    size_t choices = damaged->image.reads.count - damaged->first_read;
    struct span span = damaged->image.reads.items[damaged->first_read + read % choices];
    return span.address + offset % span.size;
}

static void take_step(struct damaged_memory *damaged)
{
    const struct step *step = &damaged->steps[damaged->steps_taken];
    uint64_t address = place(damaged, step->read, step->offset), value = step->value;
    uint64_t *word = (uint64_t *)image_byte(&damaged->image, address / WORD * WORD);
    damaged->originals[damaged->steps_taken].address = address / WORD * WORD;
    damaged->originals[damaged->steps_taken++].word = *word;

    unsigned kind = step->kind % STEP_KINDS, width = 1U << kind;
    if (kind == STEP_NUDGE)
        *word += (uint64_t)(int8_t)value << 8 * (address % WORD);
    else if (kind == STEP_POINT_ELSEWHERE)
        *word = place(damaged, value, value >> 16) / WORD * WORD;
    else if (kind == STEP_UNMAP)
        image_hide(&damaged->image, address, true);
    else
        memcpy((uint8_t *)word + address % WORD / width * width, &value, width);
}

static bool is_step_due(const struct damaged_memory *damaged)
{
    return damaged->steps_taken < damaged->step_count &&
           damaged->steps[damaged->steps_taken].delay <=
               FIRST_DELAY + damaged->reads_waited / READS_PER_DELAY;
}

static bool read_damaged(struct ds_memory *memory, uint64_t address, void *buffer, size_t size)
{
    struct damaged_memory *damaged = (struct damaged_memory *)memory;
    for (damaged->reads_waited++; is_step_due(damaged); damaged->reads_waited = 0)
        take_step(damaged);
    return image_read(&damaged->image, address, buffer, size);
}

void damage_init(struct damaged_memory *damaged)
{
    *damaged = (struct damaged_memory){.memory.read = read_damaged};
}

void damage_begin(struct damaged_memory *damaged, const uint8_t *data, size_t size,
                  size_t first_read)
{
    size_t count = size / sizeof(struct step);
    damaged->steps = (const struct step *)data;
    damaged->step_count = count < MOST_STEPS ? count : MOST_STEPS;
    damaged->first_read = first_read;
    damaged->reads_waited = 0;
}

void damage_undo(struct damaged_memory *damaged)
{
    while (damaged->steps_taken) {
        const __auto_type original = damaged->originals[--damaged->steps_taken];
        memcpy(image_byte(&damaged->image, original.address), &original.word, WORD);
        image_hide(&damaged->image, original.address, false);
    }
    damaged->step_count = 0;
}
