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

/* Reads every byte, since an output may be a plaintext. `size` is a multiple of 8. */
static inline bool rr_are_equal(const uint8_t *a, const uint8_t *b, size_t size)
{
    uint64_t difference = 0;

    for (size_t at = 0; at < size; at += sizeof(difference)) {
        uint64_t word_a, word_b;

        memcpy(&word_a, a + at, sizeof(word_a));
        memcpy(&word_b, b + at, sizeof(word_b));
        difference |= word_a ^ word_b;
    }
    return difference == 0;
}

/* Converts between big-endian and little-endian. The buffers must not overlap. */
static inline void rr_copy_reversed(uint8_t *to, const uint8_t *from, size_t size)
{
    size_t done = 0;

    for (uint64_t word; size - done >= sizeof(word); done += sizeof(word)) {
        memcpy(&word, from + size - done - sizeof(word), sizeof(word));
        word = __builtin_bswap64(word);
        memcpy(to + done, &word, sizeof(word));
    }
    for (; done < size; done++)
        to[done] = from[size - 1 - done];
}

#endif
