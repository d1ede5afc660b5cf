// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "process.h"

#include "core/fault_limit.h"
#include "core/seal.h"
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/signals.h"
#include "lib/plaintext/guarded_page.h"
#include "lib/plaintext/master_key.h"
#include "lib/settings/core_dumps.h"
#include "thread_faults.h"

#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

struct process {
    struct rr_runner runner;
    const struct rr_engine *engine;
    struct rr_guarded_page page;
    uint8_t vault_id[RR_VAULT_ID_BYTES];
    atomic_uint_least64_t operations, faults;
    struct rr_fault_limit fault_limit;
    atomic_bool locked_by_faults;
};

/* One job's runner. Threads share a process, and the engine depends on the key. */
struct job {
    struct rr_runner runner; /* first, so that run_step finds the rest */
    const struct process *process;
    const struct rr_engine *engine;
};

static struct job job_for(const struct process *process, const struct rr_key *key)
{
    return (struct job){process->runner, process, rr_engine_for_key(process->engine, key)};
}

static enum rr_outcome run_step(const struct rr_runner *runner, const struct rr_key *key,
                                struct rr_work *work, uint32_t step)
{
    const struct job *job = (const struct job *)runner;
    const struct process *process = job->process;

    if (process->locked_by_faults)
        return RR_NO_KEY;

    const uint64_t mask = rr_block_signals();
    rr_guarded_page_enter(&process->page);
    const enum rr_outcome outcome = job->engine->step(key, work, step);
    rr_guarded_page_leave(&process->page);
    rr_set_signal_mask(mask);
    return outcome;
}

static bool draw_nonce(uint8_t *nonce, size_t size)
{
    return rr_random(nonce, size) == REGRSA_OK;
}

static void note_fault(void *state)
{
    struct process *process = state;
    struct timespec now = {0};

    rr_add_thread_faults(1);
    atomic_fetch_add_explicit(&process->faults, 1, memory_order_relaxed);
    clock_gettime(CLOCK_BOOTTIME, &now);
    if (rr_fault_reaches_limit(&process->fault_limit, (uint64_t)now.tv_sec) &&
        !atomic_exchange(&process->locked_by_faults, true))
        rr_guarded_page_erase(&process->page);
}

static regrsa_status report(const struct process *process, enum rr_status status)
{
    if (status != RR_ERR_NO_KEY)
        return rr_report(status);
    if (process->locked_by_faults)
        return rr_fail_hint(
            REGRSA_ERR_LOCKED, "suspect the CPU or the memory; then open the vault again",
            "the master key was wiped: %s", regrsa_lock_reason_message(REGRSA_LOCKED_BY_FAULTS));
    return rr_fail_hint(REGRSA_ERR_FAULT, "open the vault again",
                        "the master key in memory no longer matches its check value");
}

/*
 * The working state is as large as the whole stack of an OpenSSL ASYNC job, so it goes on the heap.
 * Not with aligned_alloc(): glibc keeps its offcuts for each thread, and the heap grows around
 * them.
 */
enum { WORK_ALIGNMENT = _Alignof(struct rr_work) };
enum { WORK_BLOCK_BYTES = sizeof(struct rr_work) + WORK_ALIGNMENT };

static struct rr_work *work_in(uint8_t *block)
{
    return (struct rr_work *)(block + -(uintptr_t)block % WORK_ALIGNMENT);
}

/* Another vault's key fails its tag too, and would be reported as damaged. */
static regrsa_status check_vault_id(const struct process *process, const struct rr_key *key)
{
    return memcmp(key->vault_id, process->vault_id, RR_VAULT_ID_BYTES) == 0
               ? REGRSA_OK
               : rr_report_wrong_vault(key, process->vault_id);
}

static regrsa_status check_key(void *state, const struct rr_key *key)
{
    const struct process *process = state;

    RR_TRY(check_vault_id(process, key));
    RR_TRY(rr_keep_core_dumps_forbidden());

    uint8_t *block = malloc(WORK_BLOCK_BYTES);
    if (!block)
        return rr_fail_memory();

    const struct job job = job_for(process, key);
    const enum rr_status status = rr_authenticate(&job.runner, work_in(block), key);
    free(block);
    return report(process, status);
}

static regrsa_status run_operation(void *state, const struct rr_request *request)
{
    struct process *process = state;

    RR_TRY(check_vault_id(process, request->key));
    RR_TRY(rr_keep_core_dumps_forbidden());

    uint8_t *block = malloc(WORK_BLOCK_BYTES);
    if (!block)
        return rr_fail_memory();

    const struct job job = job_for(process, request->key);
    const enum rr_status status = rr_private(&job.runner, work_in(block), request);
    free(block);
    RR_TRY(report(process, status));
    atomic_fetch_add_explicit(&process->operations, 1, memory_order_relaxed);
    return REGRSA_OK;
}

static regrsa_status seal(void *state, uint8_t *sealed, const struct rr_key *clear)
{
    const struct process *process = state;
    const struct job job = {process->runner, process, &rr_sealing_engine};

    if (!clear)
        return REGRSA_OK;
    RR_TRY(check_vault_id(process, clear));
    RR_TRY(rr_keep_core_dumps_forbidden());

    uint8_t *block = malloc(WORK_BLOCK_BYTES);
    if (!block)
        return rr_fail_memory();

    const enum rr_status status = rr_seal_key(&job.runner, work_in(block), sealed, clear);
    free(block);
    return report(process, status);
}

static regrsa_status describe(void *state, regrsa_info *info)
{
    const struct process *process = state;

    info->backend = REGRSA_BACKEND_PROCESS;
    info->flags = process->page.protections;
    info->lock_reason = REGRSA_LOCKED_AT_START;
    (void)snprintf(info->engine, sizeof(info->engine), "%s", process->engine->name);
    if (process->runner.master_key) {
        info->lock_reason = REGRSA_UNLOCKED;
        info->flags |= REGRSA_INFO_VAULT_ID;
        memcpy(info->vault_id, process->vault_id, RR_VAULT_ID_BYTES);
        info->operations = atomic_load_explicit(&process->operations, memory_order_relaxed);
        info->faults = atomic_load_explicit(&process->faults, memory_order_relaxed);
    }
    if (process->locked_by_faults) {
        info->lock_reason = REGRSA_LOCKED_BY_FAULTS;
        info->flags &= ~REGRSA_INFO_VAULT_ID;
    }
    return REGRSA_OK;
}

static regrsa_status take_master_key(void *state, const struct rr_master *master)
{
    struct process *process = state;

    rr_guarded_page_fill(&process->page, master->key, RR_MASTER_KEY_BYTES);
    process->runner.master_key = process->page.bytes;
    memcpy(process->runner.check_value, master->check_value, RR_BLOCK_BYTES);
    memcpy(process->vault_id, master->vault_id, RR_VAULT_ID_BYTES);
    return REGRSA_OK;
}

static regrsa_status unlock(void *state, const struct rr_master_source *source)
{
    return rr_master_key_hand_over(source, take_master_key, state);
}

static void close_backend(void *state)
{
    struct process *process = state;

    rr_guarded_page_close(&process->page);
    free(process);
}

const struct rr_backend rr_process_backend = {
    .check_key = check_key,
    .run = run_operation,
    .describe = describe,
    .unlock = unlock,
    .seal = seal,
    .close = close_backend,
};

regrsa_status rr_process_open(void **state, const struct rr_engine *engine,
                              const struct rr_master *master)
{
    struct process *process = calloc(1, sizeof(*process));

    if (!process)
        return rr_fail_memory();

    const regrsa_status status = rr_guarded_page_open(&process->page);
    if (status != REGRSA_OK) {
        free(process);
        return status;
    }
    process->runner.run_step = run_step;
    process->runner.draw_nonce = draw_nonce;
    process->runner.note_fault = note_fault;
    process->runner.observer = process;
    process->engine = engine;
    *state = process;
    return master ? take_master_key(process, master) : REGRSA_OK;
}
