// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * tpm2-tss frees session keys and decrypted replies without wiping them, and has no hook for an
 * allocator. So a program that links this has its own free(), in front of the C library's.
 */
#ifndef RR_WIPING_FREE_H
#define RR_WIPING_FREE_H

#include <stdbool.h>

/* Whether free() wipes each block that the calling thread gives it. */
void rr_set_wiping_free(bool wipes);

#endif
