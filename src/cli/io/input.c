/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "input.h"

#include "cli/interruption.h"
#include "lib/private/page_cache.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* /dev/stdin cannot be opened if it is a socket, or a pipe that another user made. */
bool rr_is_standard_input(const char *path)
{
    return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
}

bool rr_is_read_from(const char *input_path, const char *path)
{
    struct stat a, b;

    return input_path && stat(path, &b) == 0 &&
           (rr_is_standard_input(input_path) ? fstat(STDIN_FILENO, &a) : stat(input_path, &a)) ==
               0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool rr_reserve_input(const struct rr_call *call, const char *path)
{
    static bool reserved;

    if (!rr_is_standard_input(path))
        return true;
    if (reserved)
        return rr_refuse_usage(call, "only one file or passphrase can come from standard input");
    reserved = true;
    return true;
}

bool rr_input_open(struct rr_input *input, const char *path)
{
    if (rr_is_standard_input(path)) {
        *input = (struct rr_input){"-", STDIN_FILENO};
        return true;
    }
    *input = (struct rr_input){path, open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)};
    return input->fd >= 0 || rr_refuse_errno("cannot read \"%s\"", path);
}

void rr_input_close(struct rr_input *input)
{
    if (input->fd > STDIN_FILENO)
        close(input->fd);
    input->fd = -1;
}

ssize_t rr_input_read(struct rr_input *input, void *buffer, size_t capacity)
{
    size_t size = 0;

    while (size < capacity) {
        ssize_t count =
            rr_interrupted() ? -1 : read(input->fd, (uint8_t *)buffer + size, capacity - size);

        if (count == 0)
            break;
        if (count > 0) {
            size += (size_t)count;
        } else if (errno != EINTR || rr_interrupted()) {
            rr_refuse_errno("cannot read \"%s\"", input->name);
            explicit_bzero(buffer, size);
            return -1;
        }
    }
    return (ssize_t)size;
}

bool rr_read_contents(struct rr_contents *bytes, const char *path, size_t limit)
{
    struct rr_input input;

    *bytes = (struct rr_contents){0};
    if (!rr_input_open(&input, path))
        return false;
    uint8_t *room = malloc(limit + 1);
    ssize_t size = room ? rr_input_read(&input, room, limit + 1) : 0;

    if (room && (size < 0 || regrsa_may_hold_secret(room, (size_t)size)))
        regrsa_evict_file(input.fd);
    /* Thousands of files may be held at once, and realloc() could leave a copy behind. */
    if (room && size >= 0 && (bytes->data = malloc((size_t)size + 1)) != NULL) {
        memcpy(bytes->data, room, (size_t)size);
        bytes->data[size] = 0;
        bytes->size = (size_t)size;
    } else if (size >= 0) {
        rr_refuse_errno("cannot read \"%s\"", input.name);
    }
    rr_contents_free(&(struct rr_contents){room, size > 0 ? (size_t)size : 0});
    rr_input_close(&input);
    return bytes->data != NULL;
}

void rr_contents_free(struct rr_contents *bytes)
{
    if (bytes->data)
        explicit_bzero(bytes->data, bytes->size);
    free(bytes->data);
    *bytes = (struct rr_contents){0};
}
