#include "agent/release.h"

#include "agent/decimal.h"

// The updates of July 2023, the first in which JDK 8 had every fix.
#define FIRST_SOUND_UPDATE_OF_8 382
#define FIRST_SOUND_UPDATE_OF_11 20
#define FIRST_SOUND_JDK 17
#define HOTSPOT_OF_JDK_8 25

bool ds_release_survives_compile_events(const char *vm_version)
{
    const char *rest = vm_version;
    unsigned long first = ds_next_decimal(&rest, '.');
    const char *after_first = rest;
    unsigned long second = ds_next_decimal(&rest, '.');
    // JDK 8 says 25.UPDATE-bBUILD, and JDK 25 says 25+BUILD, 25-ea or 25.0.UPDATE+BUILD.
    if (first == HOTSPOT_OF_JDK_8 && rest != after_first && rest[-1] != '.')
        return second >= FIRST_SOUND_UPDATE_OF_8;
    if (first == 11)
        return ds_next_decimal(&rest, '.') >= FIRST_SOUND_UPDATE_OF_11;
    return first >= FIRST_SOUND_JDK;
}
