// Files built into the program, so that an installed copy needs nothing beside it.
#pragma once

/**
 * Define the array @p name with the bytes of the file at @p path, a string literal, and
 * name_end just past them. A NUL follows. The object's make rule must depend on the file.
 */
#define DS_EMBED(name, path) \
    __asm__(".pushsection .rodata\n.balign 16\n.globl " #name ", " #name "_end\n" #name \
            ":\n.incbin \"" path "\"\n" #name "_end:\n.byte 0\n.popsection"); \
    extern const char name[], name##_end[]
