// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Preloaded, this gives the library the same "random" bytes each time, as a restored snapshot may.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>

long syscall(long number, ...);

__attribute__((visibility("default"))) long syscall(long number, ...)
{
    long (*const next)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long words[6];
    va_list arguments;

    va_start(arguments, number);
    for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number != SYS_getrandom)
        return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    memset((void *)words[0], 0x5a, (size_t)words[1]);
    return words[1];
}
