// Lets the hook test an address before it reads there.
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/**
 * Whether the aligned word that holds @p address, and so its page, can be read. The kernel fetches
 * the new signal mask before it rejects the operation -1, so this changes nothing. It needs no
 * descriptor, and no system call that a sandbox could forbid a JVM.
 */
static inline bool ds_is_readable(uint64_t address)
{
    int saved_errno = errno;
    uint64_t word = address & -sizeof(uint64_t);
    bool readable = word && syscall(SYS_rt_sigprocmask, -1, word, NULL, sizeof(uint64_t)) < 0 &&
                    errno == EINVAL;
    errno = saved_errno;
    return readable;
}
