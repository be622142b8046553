#include "tests/fuzz/checks.h"

#include <ctype.h>

#include "recording/schema.h"

void check_text(const char *text)
{
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        REQUIRE(*byte == '\n' || !iscntrl(*byte));
        REQUIRE(byte[0] != 0xc2 || byte[1] >= 0xa0); // the controls U+0080 to U+009F
    }
}

void check_json(const char *text)
{
    DS_CLEANUP(json_decref) json_t *document = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    REQUIRE(json_is_object(document));
}

void check_page(const char *text)
{
    REQUIRE(!strstr(text, MARKUP));
}

void check_round_trip(const struct ds_recording *recording)
{
    DS_CLEANUP(json_decref) json_t *first = ds_recording_encode(recording);
    DS_CLEANUP(ds_recording_destroy) struct ds_recording *copy = NULL;
    REQUIRE(!ds_recording_decode(first, &copy));
    DS_CLEANUP(json_decref) json_t *second = ds_recording_encode(copy);
    REQUIRE(json_equal(first, second));
}
