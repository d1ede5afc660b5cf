// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Preloaded into a server, this chroots each process into $RR_JAIL as it gives up root. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((visibility("default"))) int setuid(uid_t uid)
{
    const char *jail = getenv("RR_JAIL");

    if (!jail || chroot(jail) != 0 || chdir("/") != 0)
        return -1;
    return (int)syscall(SYS_setuid, uid);
}
