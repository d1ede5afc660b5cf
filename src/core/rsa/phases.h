/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* An RSA engine's size classes and their phases, as asm/rsa/phases.inc writes them. */
#ifndef RR_RSA_PHASES_H
#define RR_RSA_PHASES_H

#include "key.h"

enum { RR_SIZE_CLASSES = 3, RR_MAX_PHASES = 24 };

enum rr_prime { RR_PRIME_P, RR_PRIME_Q, RR_PRIME_BOTH };

/* A run of steps that do the same job. */
struct rr_phase {
    char name[12];
    uint16_t steps;    /* 0 if that depends on e ... */
    uint8_t prime;     /* enum rr_prime */
    uint8_t bits_of_e; /* ... and then how many of its bits a step takes */
};

struct rr_size_class {
    uint16_t prime_bytes;
    uint16_t limb_bits;
    uint16_t limbs;
    uint16_t primes_at_once;
    struct rr_phase phases[RR_MAX_PHASES]; /* in order, from "tag" to "release" */
};

/* The phase that a step of a private operation with this key belongs to, or NULL past the last. */
const struct rr_phase *rr_phase_of_step(const struct rr_size_class classes[RR_SIZE_CLASSES],
                                        const struct rr_key *key, uint32_t step);

#endif
