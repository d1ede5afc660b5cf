// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "operation.h"

#include "ec/key.h"
#include "key_type.h"
#include "seal.h"

/* Counted apart from run_steps()'s own number, so that a flip in either cannot repeat a step. */
static void count_step_in_twin(struct rr_work *work)
{
    uint32_t step;

    memcpy(&step, RR_TWIN(work, step), sizeof(step));
    step++;
    memcpy(RR_TWIN(work, step), &step, sizeof(step));
}

static enum rr_status run_steps(const struct rr_runner *runner, struct rr_work *work,
                                const struct rr_key *key)
{
    uint32_t step = 0;
    unsigned int restarts = 0;

    for (;;) {
        if (runner->should_stop && runner->should_stop())
            return RR_ERR_INTERRUPTED;
        switch (runner->run_step(runner, key, work, step)) {
        case RR_MORE:
            step++;
            count_step_in_twin(work);
            restarts = 0;
            break;
        case RR_RESTART:
            if (++restarts == RR_MAX_RESTARTS)
                return RR_ERR_BUSY;
            break;
        case RR_DONE:
            return RR_OK;
        case RR_NO_KEY:
            return RR_ERR_NO_KEY;
        case RR_BAD_TAG:
            return RR_ERR_TAG;
        default:
            return RR_ERR_FAULT;
        }
    }
}

/*
 * What a step reads before it has written it. A probe reads a key's salt, and ignores it. Secrets
 * are unsealed 64 bytes at a time, which for a short key runs past its end, and past its twin's.
 */
#define PREPARED_BYTES (offsetof(struct rr_work, key) + RR_EC_KEY_MAX_BYTES + 64)

static void write_job(const struct rr_runner *runner, struct rr_work *work, uint32_t job)
{
    rr_wipe(work, PREPARED_BYTES);
    work->master_key = runner->master_key;
    work->job = job;
    memcpy(work->check_value, runner->check_value, sizeof(work->check_value));
}

static void write_twins(struct rr_work *work)
{
    memcpy(work->twins, work, PREPARED_BYTES);
}

static enum rr_status run_short_job(const struct rr_runner *runner, struct rr_work *work,
                                    const struct rr_key *key, enum rr_job job)
{
    enum rr_status status;

    write_job(runner, work, job);
    write_twins(work);
    status = run_steps(runner, work, key);
    rr_wipe(work, offsetof(struct rr_work, slots));
    return status;
}

enum rr_status rr_probe(const struct rr_runner *runner, struct rr_work *work)
{
    return run_short_job(runner, work, NULL, RR_JOB_PROBE);
}

enum rr_status rr_authenticate(const struct rr_runner *runner, struct rr_work *work,
                               const struct rr_key *key)
{
    return run_short_job(runner, work, key, RR_JOB_AUTHENTICATE);
}

static void write_request(const struct rr_runner *runner, struct rr_work *work,
                          const struct rr_key_type *type, const struct rr_request *request,
                          const uint8_t *seed)
{
    write_job(runner, work, request->operation);
    memcpy(work->seed, seed, RR_PARAMETER_BYTES);
    type->write_input(work, request);
}

static enum rr_status attempt(const struct rr_runner *runner, struct rr_work *work,
                              const struct rr_key_type *type, const struct rr_request *request)
{
    uint8_t seed[RR_PARAMETER_BYTES];
    enum rr_status status;

    if (!runner->draw_nonce(seed, sizeof(seed)))
        return RR_ERR_RANDOM;
    /* Written twice, so that the twins are no copy of fields that a flip had already hit. */
    write_request(runner, work, type, request, seed);
    write_twins(work);
    write_request(runner, work, type, request, seed);
    /* An answer differs from its twin until the release has written both. */
    memset(RR_TWIN(work, output), 0xff, sizeof(work->output));
    memset(RR_TWIN(work, second_output), 0xff, sizeof(work->second_output));

    status = run_steps(runner, work, request->key);
    if (status != RR_OK)
        return status;
    if (!RR_TWIN_AGREES(work, input, sizeof(work->input)) || !type->read_output(work, request))
        return RR_ERR_FAULT;
    return RR_OK;
}

enum rr_status rr_private(const struct rr_runner *runner, struct rr_work *work,
                          const struct rr_request *request)
{
    const struct rr_key_type *type = rr_key_type_of(request->key);
    enum rr_status status = type ? type->check_request(request) : RR_ERR_TAG;

    if (status != RR_OK)
        return status;
    status = RR_ERR_FAULT;
    for (int tries = 0; tries < RR_MAX_ATTEMPTS && status == RR_ERR_FAULT; tries++) {
        status = attempt(runner, work, type, request);
        /* A fault in a register can seal two values under one counter. */
        rr_wipe(work, type->work_bytes);
        if (status == RR_ERR_FAULT && runner->note_fault)
            runner->note_fault(runner->observer);
    }
    return status;
}

/* Leaves the result in work->key, for the caller to wipe. */
static enum rr_status seal_once(const struct rr_runner *runner, struct rr_work *work,
                                const struct rr_key *clear, const struct rr_seal_input *lengths,
                                const uint8_t *seed)
{
    const size_t size = lengths->public_bytes + lengths->secret_bytes + RR_TAG_BYTES;
    enum rr_status status;

    write_job(runner, work, RR_JOB_SEAL);
    memcpy(work->seed, seed, RR_PARAMETER_BYTES);
    memcpy(work->input, lengths, sizeof(*lengths));
    write_twins(work);
    status = run_steps(runner, work, clear);
    return status == RR_OK && !RR_TWIN_AGREES(work, key, size) ? RR_ERR_FAULT : status;
}

/* Twice, since wrong ciphertext would get a right tag, and the result may be the key's only copy.
 */
enum rr_status rr_seal_key(const struct rr_runner *runner, struct rr_work *work, uint8_t *sealed,
                           const struct rr_key *clear)
{
    static const uint8_t no_salt[RR_PARAMETER_BYTES];
    const struct rr_seal_input lengths = {(uint32_t)rr_key_public_bytes(clear),
                                          (uint32_t)rr_key_secret_bytes(clear)};
    const size_t size = (size_t)lengths.public_bytes + lengths.secret_bytes + RR_TAG_BYTES;
    uint8_t seed[RR_PARAMETER_BYTES];
    enum rr_status status;

    if (size > RR_KEY_MAX_BYTES || memcmp(clear->salt, no_salt, sizeof(no_salt)) != 0)
        return RR_ERR_REQUEST;
    if (!runner->draw_nonce(seed, sizeof(seed)))
        return RR_ERR_RANDOM;
    status = seal_once(runner, work, clear, &lengths, seed);
    if (status == RR_OK) {
        memcpy(sealed, work->key, size);
        status = seal_once(runner, work, clear, &lengths, seed);
    }
    if (status == RR_OK && !rr_are_equal(sealed, work->key, size))
        status = RR_ERR_FAULT;
    if (status != RR_OK)
        rr_wipe(sealed, size);
    rr_wipe(work, offsetof(struct rr_work, slots));
    return status;
}
