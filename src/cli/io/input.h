/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Reads files without stdio, whose buffers nobody wipes. Each function reports its own failure. */
#ifndef RR_CLI_INPUT_H
#define RR_CLI_INPUT_H

#include "cli/command.h"

#include <sys/types.h>

struct rr_input {
    const char *name; /* for messages */
    int fd;
};

struct rr_contents {
    uint8_t *data; /* followed by a 0 */
    size_t size;
};

/* Whether `path` is NULL, "-" or "/dev/stdin". */
bool rr_is_standard_input(const char *path);

/* Whether reading `input_path`, which may be "-", reads the file at `path`. False given NULL. */
bool rr_is_read_from(const char *input_path, const char *path);

/* Notes that `path` is going to be read, and refuses a second use of standard input. */
bool rr_reserve_input(const struct rr_call *call, const char *path);

bool rr_input_open(struct rr_input *input, const char *path);
void rr_input_close(struct rr_input *input);

/* Returns the number of bytes read, which is below `capacity` only at the end; or -1. */
ssize_t rr_input_read(struct rr_input *input, void *buffer, size_t capacity);

/*
 * Reads a whole file; of one that is longer than `limit`, just enough to show that it is. If it may
 * hold a secret, it is evicted from the page cache.
 */
bool rr_read_contents(struct rr_contents *bytes, const char *path, size_t limit);

/* Wipes and frees. */
void rr_contents_free(struct rr_contents *bytes);

#endif
