/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Orders an operation's steps. Sees only ciphertext and public values. */
#ifndef RR_OPERATION_H
#define RR_OPERATION_H

#include "step.h"

enum rr_status {
    RR_OK,
    RR_ERR_RANGE,       /* the input is outside the operation's domain */
    RR_ERR_NO_KEY,      /* the master key is gone, or is another vault's */
    RR_ERR_TAG,         /* the key was altered */
    RR_ERR_FAULT,       /* every attempt failed a check */
    RR_ERR_BUSY,        /* one step was abandoned RR_MAX_RESTARTS times in a row */
    RR_ERR_INTERRUPTED, /* the backend asked to stop */
    RR_ERR_RANDOM,      /* the backend has no nonce to give */
    RR_ERR_REQUEST,     /* the key has no such operation, or a length is wrong */
};

enum {
    RR_MAX_RESTARTS = 1000,
    RR_MAX_ATTEMPTS = 2,
};

/* One private operation. Nothing is written unless it succeeds. */
struct rr_request {
    const struct rr_key *key;
    enum rr_operation operation;
    const uint8_t *input;
    size_t input_size;
    uint8_t *output;    /* may be the same buffer as the input */
    size_t output_size; /* exactly what the operation gives */
};

/* What brackets a step. A backend may embed this in a structure of its own. */
struct rr_runner {
    /* Runs one engine step where nothing can copy its registers to memory. */
    enum rr_outcome (*run_step)(const struct rr_runner *runner, const struct rr_key *key,
                                struct rr_work *work, uint32_t step);
    /* Draws fresh random bytes, the seed of an attempt's nonce; false if it cannot. */
    bool (*draw_nonce)(uint8_t *nonce, size_t size);
    /* Asked before each step; true ends the operation. May be NULL. */
    bool (*should_stop)(void);
    /* Told of each attempt whose result is withheld, even if the next succeeds. May be NULL. */
    void (*note_fault)(void *observer);
    void *observer;
    const uint8_t *master_key; /* NULL in the kernel */
    uint8_t check_value[RR_BLOCK_BYTES];
};

/* In each function, `work` needs no initialisation, and whatever was written to it is wiped. */

/* Checks that the master key is at hand and matches the check value. */
enum rr_status rr_probe(const struct rr_runner *runner, struct rr_work *work);

/* Checks the key's tag. */
enum rr_status rr_authenticate(const struct rr_runner *runner, struct rr_work *work,
                               const struct rr_key *key);

enum rr_status rr_private(const struct rr_runner *runner, struct rr_work *work,
                          const struct rr_request *request);

#endif
