// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Keeps files that hold secrets out of the kernel's page cache. */
#ifndef RR_PRIVATE_PAGE_CACHE_H
#define RR_PRIVATE_PAGE_CACHE_H

#include <regrsa.h>

#include <stdbool.h>

/* Does nothing unless `fd` is a regular file. One on tmpfs, or that is mapped, stays in RAM. */
REGRSA_API void regrsa_evict_file(int fd);

/* False only for PEM text with no private key in it, such as a sealed key or a certificate. */
REGRSA_API bool regrsa_may_hold_secret(const uint8_t *data, size_t size);

#endif
