/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Seals a key under a master key that stays in registers. asm/seal/layout.inc mirrors this header.
 */
#ifndef RR_CORE_SEAL_H
#define RR_CORE_SEAL_H

#include "engine.h"
#include "operation.h"

enum { RR_JOB_SEAL = 64 }; /* clear of every enum rr_operation */

/* The job's rr_work.input. */
struct rr_seal_input {
    uint32_t public_bytes, secret_bytes;
};

/* It asks no more of the CPU than any other engine. */
extern const struct rr_engine rr_sealing_engine;

/*
 * `clear` is a well-formed key with a salt of zeros, and with its secrets in place of the
 * ciphertext. `sealed` is as long. The runner must run rr_sealing_engine, and is told of no fault.
 */
enum rr_status rr_seal_key(const struct rr_runner *runner, struct rr_work *work, uint8_t *sealed,
                           const struct rr_key *clear);

#endif
