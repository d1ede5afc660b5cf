// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "lib/private/page_cache.h"

#include "host_state.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void regrsa_evict_file(int fd)
{
    RR_KEEP_HOST_STATE;
    struct stat file;

    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return;
    (void)fdatasync(fd); /* the kernel keeps a page that it has yet to write */
    (void)posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

static bool contains(const uint8_t *data, size_t size, const char *text)
{
    return memmem(data, size, text, strlen(text)) != NULL;
}

bool regrsa_may_hold_secret(const uint8_t *data, size_t size)
{
    return !contains(data, size, "-----BEGIN ") || contains(data, size, "PRIVATE KEY");
}
