/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* All that core, the backends and the module need to know of a type of key. */
#ifndef RR_KEY_TYPE_H
#define RR_KEY_TYPE_H

#include "operation.h"

struct rr_engine;

struct rr_key_type {
    uint16_t version;

    /* Checks all but the common header. Nothing past that is known to be among the `size` bytes. */
    enum rr_key_defect (*validate)(const struct rr_key *key, size_t size);

    /* The rest take only a well-formed key. */
    size_t (*public_bytes)(const struct rr_key *key);
    size_t (*secret_bytes)(const struct rr_key *key);

    /* How much of rr_work an operation may write to. */
    size_t work_bytes;

    /* Fastest first, and ended by one whose name is NULL. */
    const struct rr_engine *engines;

    /* Refuses an operation that the type lacks, a wrong length, and an input that is out of range.
     */
    enum rr_status (*check_request)(const struct rr_request *request);

    /* Puts a checked request's input into fields of `work` that hold zeros. */
    void (*write_input)(struct rr_work *work, const struct rr_request *request);

    /* Gives the caller the released output, unless it differs from its twin: then returns false. */
    bool (*read_output)(const struct rr_work *work, const struct rr_request *request);
};

/* NULL if the type is unknown, as it may be in a well-formed key that has changed since. */
const struct rr_key_type *rr_key_type_of(const struct rr_key *key);

#endif
