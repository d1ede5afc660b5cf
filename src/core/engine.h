/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The engines, and which of them this CPU can run. */
#ifndef RR_ENGINE_H
#define RR_ENGINE_H

#include "step.h"

struct rr_size_class;

struct rr_engine {
    const char *name;
    rr_step_function *step;
    const uint32_t *exit_offset; /* from `step` to its wipe */
    uint32_t needed_features;    /* a bit for each row of the table in engine.c */
    enum rr_key_type_id key_type;
    const struct rr_size_class *size_classes; /* RSA's: see rsa/phases.h */
    const char *build; /* in its symbols' names; differs from `name` if there are several */
};

/*
 * The engines that a setting can name, which are RSA's: fastest first, and ended by one whose name
 * is NULL. An engine that is built more than once, for CPUs with different features, has a row for
 * each build, and they are adjacent.
 */
extern const struct rr_engine rr_engines[];

/* Each curve's engines, in the same form. */
extern const struct rr_engine rr_p256_engines[], rr_p384_engines[], rr_ed25519_engines[];

/* The engine of that name, or NULL: its fastest build that this CPU can run, or else its last. */
const struct rr_engine *rr_engine_named(const char *name);

/* The fastest engine that this CPU can run; failing that, the one that asks least. */
const struct rr_engine *rr_engine_best(void);

/*
 * What runs this key where `chosen` was asked for: the fastest engine of the key's type that needs
 * no more of the CPU. Ask once for an operation, since its steps must all run on one engine.
 */
const struct rr_engine *rr_engine_for_key(const struct rr_engine *chosen, const struct rr_key *key);

/* The name of a feature that the engine needs and the CPU or the kernel lacks, or NULL. */
const char *rr_engine_missing_feature(const struct rr_engine *engine);

/* Where an abandoned step resumes; see rr_work.frame. */
static inline uintptr_t rr_engine_exit(const struct rr_engine *engine)
{
    return (uintptr_t)engine->step + *engine->exit_offset;
}

#endif
