// strtoul and sscanf would tie the library to the glibc that it was built with.
#pragma once

/** The digits at @p text, which moves past them and past a @p separator that follows. */
static inline unsigned long ds_next_decimal(const char **text, char separator)
{
    unsigned long number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = 10 * number + (unsigned long)(**text - '0');
    *text += **text == separator;
    return number;
}
