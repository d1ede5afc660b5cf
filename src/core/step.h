/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The interface between C and an engine. asm/common/layout.inc mirrors this header.
 *
 * A job is a series of steps, numbered from 0. Each step fetches and checks the master key,
 * unseals what it needs, computes, seals its output and wipes every register. It never overwrites
 * its input, so it may be abandoned at any instruction and run again.
 */
#ifndef RR_STEP_H
#define RR_STEP_H

#include "sealed_key.h"

enum rr_outcome {
    RR_MORE,    /* run the next step */
    RR_DONE,    /* the job is complete */
    RR_RESTART, /* the step was abandoned; run it again */
    RR_NO_KEY,  /* the master key does not match the check value */
    RR_FAULT,   /* a check failed, or memory changed; the result stays sealed */
    RR_BAD_TAG, /* the key was altered, or sealed under another master key */
};

/* A job is one of these, or an operation. */
enum rr_job {
    RR_JOB_PROBE,        /* check the master key; `key` may be NULL */
    RR_JOB_AUTHENTICATE, /* ... and the key's tag */
};

/* What a request can ask of a key. Integers in a request are big-endian. */
enum rr_operation {
    /* output = input^d mod n, and both are as long as n. */
    RR_RSA_PRIVATE = RR_JOB_AUTHENTICATE + 1,
    /* The output goes on with implicit rejection's key, HMAC-SHA-256(SHA-256(d), input). */
    RR_RSA_PRIVATE_WITH_REJECTION_KEY,
    /* The input is a digest, of which the curve's width counts. The output is r and s, that wide.
     */
    RR_ECDSA_SIGN,
    /*
     * The input is the message, and the output RFC 8032's signature. The steps read the message
     * where it lies, so it must be in memory that cannot fault. If it changes, that is a fault.
     */
    RR_ED25519_SIGN,
    /* The key is from rr_ec_blank_key(), and there is no input. The output is a new sealed key. */
    RR_EC_GENERATE,
};

enum {
    RR_MAX_OPERAND_BYTES = 512,
    RR_SECOND_OUTPUT_BYTES = 32,
    RR_MAX_OUTPUT_BYTES = RR_MAX_OPERAND_BYTES + RR_SECOND_OUTPUT_BYTES,
    RR_TWINNED_BYTES = 5568,
    RR_SLOT_AREA_BYTES = 21 * 1024,
};

/* A job's working state. Nothing in it is secret, though the caller may care about the output. */
struct __attribute__((aligned(64))) rr_work {
    /*
     * The step's stack pointer from before it fetches the master key until after it has wiped the
     * registers; otherwise 0. To abandon a step, resume it at rr_engine_exit() with this in RSP
     * and RR_RESTART in RAX. No other register matters there.
     */
    uint64_t frame;
    const uint8_t *master_key; /* the kernel build reads DR0-DR3 instead; DR0 is bytes 0-7 */
    uint32_t job;              /* enum rr_job or enum rr_operation */
    uint32_t passed_checks;    /* starts at 0; the engine records its verdicts here */
    uint32_t message_blocks;   /* how many of a hash's blocks `message` fills */
    uint32_t step;             /* the step's argument; core keeps its own count in the twin */
    uint8_t check_value[RR_BLOCK_BYTES];
    uint8_t nonce[RR_BLOCK_BYTES]; /* step 0 derives it from the seed, the key and the input */
    uint8_t engine_variables[160]; /* public counters */
    uint32_t size_class; /* step 0 reads it from the key; the key's type says what it means */
    uint8_t unused[12];
    uint8_t seed[RR_BLOCK_BYTES]; /* RR_PARAMETER_BYTES random bytes */

    /* Little-endian and zero-padded; the spare bytes let an engine load whole vectors. */
    uint8_t input[RR_MAX_OPERAND_BYTES + 64];
    uint8_t output[RR_MAX_OPERAND_BYTES];

    uint8_t message[RR_MAX_OPERAND_BYTES + 64]; /* public, and padded for the engine to hash */
    uint8_t second_output[RR_SECOND_OUTPUT_BYTES];
    uint8_t padding[32];

    uint8_t sealed_result[RR_MAX_OPERAND_BYTES + 64]; /* under the operation key */
    uint8_t key[(RR_KEY_MAX_BYTES + 63) / 64 * 64];   /* the copy that step 0 authenticated */

    /* A second copy of the fields above, to show up a flipped bit; see asm/common/twins.inc. */
    uint8_t twins[RR_TWINNED_BYTES];

    /* Ciphertext under the operation key, with its counters and checksums. */
    uint8_t slots[RR_SLOT_AREA_BYTES];
};

static_assert(offsetof(struct rr_work, twins) == RR_TWINNED_BYTES, "every field has a twin");
static_assert(sizeof(struct rr_work) <= 32768, "the documented memory limit");

/* The bytes of a field's twin. */
#define RR_TWIN(work, field) ((work)->twins + offsetof(struct rr_work, field))
#define RR_TWIN_AGREES(work, field, size) rr_are_equal((work)->field, RR_TWIN(work, field), size)

/* Follows the System V calling convention. Needs 64-byte aligned work, and in step 0 a well-formed
 * key. */
typedef enum rr_outcome rr_step_function(const struct rr_key *key, struct rr_work *work,
                                         uint32_t step);

#endif
