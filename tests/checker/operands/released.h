/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The engines of release 1.1, whose blinding leaves some operands to the input. They are the
 * control for operands_test.cpp, and released.cmake takes them from the repository's history. */
#ifndef RR_TEST_RELEASED_H
#define RR_TEST_RELEASED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A step that is about to run, in terms that no release changes. */
struct pending_step {
    uintptr_t function;
    const void *key;
    size_t key_bytes;
    void *work;
    size_t work_bytes;
    const uint8_t *master_key;
    uint32_t number;
    const char *phase;
    bool ends_phase;
};

struct released_job {
    const char *engine;
    const void *key;
    uint8_t *block; /* the input, and then the result */
    const uint8_t *master_key;
    const uint8_t *check_value;
    int (*run_step)(void *context, const struct pending_step *step);
    void *context;
};

bool run_released(const struct released_job *job);

#endif
