/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Writes a command's result where --output says: whole or not at all, and over nothing unasked. */
#ifndef RR_CLI_OUTPUT_H
#define RR_CLI_OUTPUT_H

#include "cli/command.h"

#define RR_OPTION_OUTPUT                                                                           \
    {                                                                                              \
        .name = "output", .letter = 'o', .value = "OUT",                                           \
        .help = "write to OUT, not standard output"                                                \
    }
#define RR_OPTION_SEALED_OUTPUT                                                                    \
    {                                                                                              \
        .name = "output", .letter = 'o', .value = "SEALED",                                        \
        .help = "write the sealed key to SEALED", .required = true                                 \
    }
#define RR_OPTION_FORCE                                                                            \
    {                                                                                              \
        .name = "force", .letter = 'f', .help = "replace the output file if it exists"             \
    }

/* Decides a new file's mode. A file that is replaced keeps its own. */
enum rr_audience {
    RR_PUBLIC,    /* what the umask allows */
    RR_PRIVATE,   /* 0600 */
    RR_SECRET,    /* 0600, even in place of a file that everyone may read */
    RR_CLEAR_KEY, /* the same, and for the file that standard output goes to as well */
};

/* Whether `path` is NULL, "-" or "/dev/stdout". */
bool rr_is_standard_output(const char *path);

/*
 * Refuses an output that may not be written, before any slow work or question. Not even --force
 * replaces a vault, a file that a passphrase comes from, or `key_path`, which may be NULL.
 */
bool rr_output_check(const struct rr_call *call, const char *key_path);

bool rr_output_write(const struct rr_call *call, const uint8_t *data, size_t size,
                     enum rr_audience audience);

#endif
