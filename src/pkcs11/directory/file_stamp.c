// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "file_stamp.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * SECOND + time.tv_nsec;
}

struct rr_file_stamp rr_file_stamp(const char *path)
{
    struct timespec now;
    struct stat file;

    clock_gettime(CLOCK_REALTIME, &now);
    if (stat(path, &file) != 0)
        return (struct rr_file_stamp){.error = errno};

    /* File times advance with the kernel's tick, and on some file systems by whole seconds. */
    const int64_t resolution = file.st_ctim.tv_nsec ? 20 * MILLISECOND : 2 * SECOND;
    const int64_t changed = nanoseconds(file.st_ctim);
    return (struct rr_file_stamp){.is_recent = llabs(nanoseconds(now) - changed) <= resolution,
                                  .device = file.st_dev,
                                  .inode = file.st_ino,
                                  .size = file.st_size,
                                  .change_time = changed};
}

bool rr_file_is_unchanged(const struct rr_file_stamp *before, const struct rr_file_stamp *now)
{
    return !before->is_recent && before->error == now->error && before->device == now->device &&
           before->inode == now->inode && before->size == now->size &&
           before->change_time == now->change_time;
}
