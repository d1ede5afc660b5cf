// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The lock is on the vault's directory, since the vault's file may be replaced while it is held. */
#include "lock.h"

#include "cli/io/report.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>

bool rr_lock_for_moving(const struct rr_call *call)
{
    char vault[PATH_MAX];

    /* Whatever reads the vault reports that it is missing. One from a pipe has no directory. */
    if (!realpath(regrsa_config_get(call->config, REGRSA_SETTING_VAULT), vault))
        return true;

    const char *directory = dirname(vault);
    const int lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return rr_refuse_errno("cannot move keys: cannot lock \"%s\"", directory);
    return rr_refuse("wait until it has ended; \"lslocks\" shows which process it is",
                     "cannot move keys: another rewrap or rotate has locked \"%s\"", directory);
}
