/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Reads a passphrase at the terminal, leaving no copy of it but the caller's. */
#ifndef RR_CLI_TERMINAL_H
#define RR_CLI_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>

enum rr_typed {
    RR_TYPED_LINE,
    RR_TYPED_NOTHING, /* end of file, or a hang-up */
    RR_TYPED_TOO_MUCH,
    RR_TYPED_INTERRUPT, /* see interruption.h */
    RR_TYPED_ERROR,     /* see errno */
};

/*
 * Prints `prompt`, and reads one line from the terminal `fd` with echo off. `buffer` receives it
 * without its end, and is wiped unless the result is RR_TYPED_LINE.
 */
enum rr_typed rr_terminal_read(int fd, const char *prompt, char *buffer, size_t capacity,
                               size_t *length);

/* Whether it is a keyboard or a serial line, and not a pseudo-terminal. */
bool rr_terminal_is_console(int fd);

#endif
