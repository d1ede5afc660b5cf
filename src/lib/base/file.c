// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "file.h"

#include "error.h"
#include "interruption.h"
#include "lib/private/page_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A pipe can keep open() and read() waiting, so a signal may interrupt either. */
static int open_to_read(const char *path)
{
    int file;

    /* Opening /dev/stdin anew fails for a socket, and for another user's pipe. */
    if (strcmp(path, "/dev/stdin") == 0)
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    do
        file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    while (file < 0 && errno == EINTR && rr_check_interruption() == REGRSA_OK);
    return file;
}

static regrsa_status read_from(int file, char *buffer, size_t capacity, size_t *size,
                               const char *path, const char *what)
{
    for (ssize_t got = 1; got != 0 && *size < capacity;) {
        RR_TRY(rr_check_interruption());
        if (file >= 0)
            got = read(file, buffer + *size, capacity - *size);
        if (file < 0 || (got < 0 && errno != EINTR))
            return rr_fail_errno("cannot read %s \"%s\"", what, path);
        if (got > 0)
            *size += (size_t)got;
    }
    return REGRSA_OK;
}

enum eviction { NEVER, IF_SECRET, ALWAYS };

static regrsa_status read_path(void *buffer, size_t capacity, size_t *size, const char *path,
                               const char *what, enum eviction eviction)
{
    *size = 0;
    RR_TRY(rr_check_interruption());

    const int file = open_to_read(path);
    const regrsa_status status = read_from(file, buffer, capacity, size, path, what);
    if (file < 0)
        return status;
    if (eviction == ALWAYS || (eviction == IF_SECRET && regrsa_may_hold_secret(buffer, *size)))
        regrsa_evict_file(file);
    close(file);
    return status;
}

regrsa_status rr_read_secret(void *buffer, size_t capacity, size_t *size, const char *path,
                             const char *what)
{
    return read_path(buffer, capacity, size, path, what, ALWAYS);
}

static regrsa_status read_whole(uint8_t **data, size_t *size, const char *path, const char *what,
                                enum eviction eviction)
{
    *data = malloc(REGRSA_MAX_FILE_SIZE + 1);
    if (!*data)
        return rr_fail_memory();

    regrsa_status status = read_path(*data, REGRSA_MAX_FILE_SIZE + 1, size, path, what, eviction);
    if (status == REGRSA_OK && *size > REGRSA_MAX_FILE_SIZE)
        status = rr_fail(REGRSA_ERR_LIMIT, "%s \"%s\" is larger than 1 MiB", what, path);
    if (status != REGRSA_OK) {
        explicit_bzero(*data, *size); /* it may be, by mistake, a private key in the clear */
        free(*data);
        *data = NULL;
    }
    return status;
}

regrsa_status rr_read_file(uint8_t **data, size_t *size, const char *path, const char *what)
{
    return read_whole(data, size, path, what, IF_SECRET);
}

regrsa_status rr_read_file_of_size(uint8_t **data, size_t *size, const char *path, const char *what,
                                   size_t expected)
{
    *data = expected <= REGRSA_MAX_FILE_SIZE ? malloc(expected + 1) : NULL;
    if (*data) {
        if (read_path(*data, expected + 1, size, path, what, IF_SECRET) == REGRSA_OK &&
            *size <= expected)
            return REGRSA_OK;
        explicit_bzero(*data, *size);
        free(*data);
    }
    return rr_read_file(data, size, path, what); /* it has grown, or there is an error to report */
}

regrsa_status rr_read_text(char **text, size_t *size, const char *path, const char *what)
{
    uint8_t *data;

    RR_TRY(read_whole(&data, size, path, what, NEVER));
    *text = (char *)data;
    (*text)[*size] = '\0';
    return REGRSA_OK;
}
