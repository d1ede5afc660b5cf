/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The only file that sees the release's headers. */
#include "released.h"

#include "core/operation.h"
#include "core/phases.h"

#include <sys/random.h>

#define DECLARE_ENGINE(name)                                                                       \
    rr_step_function released_rr_##name##_step;                                                    \
    extern const struct rr_size_class released_rr_##name##_size_classes[RR_SIZE_CLASSES]
#define ENGINE(name) released_rr_##name##_step, released_rr_##name##_size_classes

DECLARE_ENGINE(ifma);
DECLARE_ENGINE(fma_xmm);
DECLARE_ENGINE(mulx);

static const struct engine {
    const char *name;
    rr_step_function *step;
    const struct rr_size_class *classes;
} engines[] = {{"ifma", ENGINE(ifma)}, {"fma", ENGINE(fma_xmm)}, {"mulx", ENGINE(mulx)}};

static enum rr_outcome run_step(const struct rr_runner *runner, const struct rr_key *key,
                                struct rr_work *work, uint32_t number)
{
    const struct released_job *job = runner->observer;
    const struct engine *engine = engines;

    while (strcmp(engine->name, job->engine) != 0)
        engine++;
    const struct rr_phase *phase = rr_phase_of_step(engine->classes, key, number);
    const struct pending_step step = {
        .function = (uintptr_t)engine->step,
        .key = key,
        .key_bytes = RR_KEY_BYTES(key->prime_bytes),
        .work = work,
        .work_bytes = sizeof(*work),
        .master_key = job->master_key,
        .number = number,
        .phase = phase->name,
        .ends_phase = phase != rr_phase_of_step(engine->classes, key, number + 1),
    };

    return job->run_step(job->context, &step);
}

static bool draw_nonce(uint8_t *nonce, size_t size)
{
    return getrandom(nonce, size, 0) == (ssize_t)size;
}

bool run_released(const struct released_job *job)
{
    const struct rr_request request = {job->key, job->block, job->block, NULL};
    struct rr_runner runner = {.run_step = run_step,
                               .draw_nonce = draw_nonce,
                               .observer = (void *)job,
                               .master_key = job->master_key};
    struct rr_work work = {0};

    memcpy(runner.check_value, job->check_value, sizeof(runner.check_value));
    return rr_private(&runner, &work, &request) == RR_OK;
}
