/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A daemon may close descriptors 0 to 2 and still print. What it prints must not reach a file or a
 * socket of ours, and what it later puts there must not replace one.
 */
#ifndef RR_DESCRIPTOR_H
#define RR_DESCRIPTOR_H

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Takes over a new descriptor, or the -1 of a failure, and returns one above 2, or -1. */
static inline int rr_above_stdio(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;

    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int error = errno;
    close(fd);
    errno = error;
    return moved;
}

#endif
