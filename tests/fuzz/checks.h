// What must hold of any recording and of any report, however damaged their source was.
#pragma once

#include <unistr.h>

#include "recording/recording.h"
#include "tests/fuzz/fuzz.h"

// A name that would be markup if a page did not escape it.
#define MARKUP "<fuzz onload=\"x\">"

/** Have @p call write to `out`, and pass what it wrote to @p check. */
#define CHECK_OUTPUT(check, call) \
    do { \
        DS_CLEANUP(free) char *text = NULL; \
        size_t size = 0; \
        FILE *out = open_memstream(&text, &size); \
        call; \
        REQUIRE(fclose(out) == 0 && strlen(text) == size); \
        REQUIRE(!u8_check((const uint8_t *)text, size)); \
        check(text); \
    } while (0)

void check_text(const char *text);
void check_json(const char *text);
void check_page(const char *text);

/** It can be saved, and loads as the same. */
void check_round_trip(const struct ds_recording *recording);
