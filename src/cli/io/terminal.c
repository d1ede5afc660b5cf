/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The terminal stays in canonical mode: only there, and only with echo off, does Linux clear the
 * bytes that it hands out of the line discipline's buffer.
 */
#include "terminal.h"

#include "cli/interruption.h"

#include <errno.h>
#include <linux/major.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

bool rr_terminal_is_console(int fd)
{
    unsigned int device; /* the one behind /dev/tty or /dev/console */

    if (ioctl(fd, TIOCGDEV, &device) != 0)
        return false;

    const unsigned int driver = major(device);
    return driver != PTY_SLAVE_MAJOR && (driver < UNIX98_PTY_SLAVE_MAJOR ||
                                         driver >= UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT);
}

static enum rr_typed read_byte(int fd, char *byte)
{
    ssize_t count;

    do {
        if (rr_interrupted())
            return RR_TYPED_INTERRUPT;
        count = read(fd, byte, 1);
    } while (count < 0 && errno == EINTR);
    if (count < 0)
        return RR_TYPED_ERROR;
    return count ? RR_TYPED_LINE : RR_TYPED_NOTHING;
}

/* Reads a line that is too long to its end as well, so that the shell does not get the rest. */
static enum rr_typed read_line(int fd, char *buffer, size_t capacity, size_t *length)
{
    enum rr_typed result;
    size_t count = 0;
    char excess;

    for (;; count++) {
        char *byte = count < capacity ? &buffer[count] : &excess;

        result = read_byte(fd, byte);
        if (result != RR_TYPED_LINE || *byte == '\n')
            break;
    }
    explicit_bzero(&excess, sizeof excess);
    *length = count;
    return result == RR_TYPED_LINE && count > capacity ? RR_TYPED_TOO_MUCH : result;
}

enum rr_typed rr_terminal_read(int fd, const char *prompt, char *buffer, size_t capacity,
                               size_t *length)
{
    enum rr_typed result = RR_TYPED_ERROR;
    struct termios before;

    if (tcgetattr(fd, &before) != 0)
        return RR_TYPED_ERROR;
    struct termios quiet = before;
    quiet.c_iflag |= ICRNL;
    quiet.c_lflag = (quiet.c_lflag | ICANON) & ~(tcflag_t)(ECHO | ECHONL);
    quiet.c_cc[VSUSP] = _POSIX_VDISABLE; /* the shell would turn echo back on */

    if (tcsetattr(fd, TCSANOW, &quiet) == 0) {
        dprintf(fd, "%s", prompt);
        result = read_line(fd, buffer, capacity, length);
    }
    int read_errno = errno;
    tcsetattr(fd, result == RR_TYPED_LINE ? TCSANOW : TCSAFLUSH, &before);
    dprintf(fd, "\n");

    if (rr_interrupted())
        result = RR_TYPED_INTERRUPT;
    if (result != RR_TYPED_LINE)
        explicit_bzero(buffer, capacity);
    errno = read_errno;
    return result;
}
