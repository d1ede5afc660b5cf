// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Preloaded, answers for the module on any file. It is unlocked if MOCK_VAULT_ID is set, in hex.
 * With MOCK_CONSOLE, every terminal is the first serial line.
 */
#include <regrsa_ioctl.h>

#include <linux/major.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static void describe(struct regrsa_ioc_status *status)
{
    const char *id = getenv("MOCK_VAULT_ID");

    *status = (struct regrsa_ioc_status){
        .abi_version = REGRSA_IOC_ABI_VERSION,
        .lock_reason = id ? REGRSA_IOC_UNLOCKED : REGRSA_IOC_LOCKED_AT_START,
        .engine = "mulx",
    };
    for (size_t i = 0; id && i < sizeof(status->vault_id); i++)
        status->vault_id[i] = (__u8)strtoul((char[]){id[2 * i], id[2 * i + 1], '\0'}, NULL, 16);
}

__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;

    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    if (request == REGRSA_IOC_STATUS)
        describe(argument);
    else if (request == TIOCGDEV && getenv("MOCK_CONSOLE"))
        *(unsigned int *)argument = (unsigned int)makedev(TTY_MAJOR, 64);
    else if (_IOC_TYPE(request) != REGRSA_IOC_TYPE)
        return (int)syscall(SYS_ioctl, fd, request, argument);
    return 0;
}
