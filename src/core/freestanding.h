/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The few definitions that core/ needs, from the kernel or from libc. */
#ifndef RR_FREESTANDING_H
#define RR_FREESTANDING_H

#ifdef __KERNEL__
#include <linux/build_bug.h>
#include <linux/stddef.h>
#include <linux/string.h>
#include <linux/types.h>
#else
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#endif

/* A memset that the compiler cannot drop. */
static inline void rr_wipe(void *bytes, size_t size)
{
    memset(bytes, 0, size);
    __asm__ volatile("" : : "r"(bytes) : "memory");
}

/* Converts between big-endian and little-endian. The buffers must not overlap. */
static inline void rr_copy_reversed(uint8_t *to, const uint8_t *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = from[size - 1 - i];
}

#endif
