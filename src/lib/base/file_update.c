// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "lib/private/file_update.h"

#include "descriptor.h"
#include "error.h"
#include "file.h"
#include "host_state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static regrsa_status check_unchanged(const char *path, const uint8_t *old, size_t old_size)
{
    uint8_t *now;
    size_t size;

    RR_TRY(rr_read_file(&now, &size, path, "the file"));
    const bool is_same = size == old_size && memcmp(now, old, size) == 0;
    explicit_bzero(now, size);
    free(now);
    return is_same ? REGRSA_OK : rr_fail(REGRSA_ERR_BUSY, "it has changed meanwhile");
}

/*
 * Two writers that read the same content lock the same file, unless one has already replaced it;
 * then the other's check fails. Any reader could hold the lock for ever, so nobody waits for it.
 */
regrsa_status regrsa_update_file(const char *path, const uint8_t *old, size_t old_size,
                                 const uint8_t *data, size_t size)
{
    RR_KEEP_HOST_STATE;
    const int flags = O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    int lock =
        rr_above_stdio(open(path, O_RDWR | flags)); /* NFS locks only what is open for writing */
    regrsa_status status;

    if (lock < 0)
        lock = rr_above_stdio(open(path, O_RDONLY | flags));
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        status = check_unchanged(path, old, old_size);
    else if (errno == EWOULDBLOCK)
        status = rr_fail(REGRSA_ERR_BUSY, "another process has locked it");
    else
        status = rr_fail_errno("cannot lock \"%s\"", path);
    if (status == REGRSA_OK)
        status = rr_rewrite_file(path, data, size);
    if (lock >= 0)
        close(lock);
    return status;
}
