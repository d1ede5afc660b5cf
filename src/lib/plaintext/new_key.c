// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "new_key.h"

#include "confine.h"
#include "lib/backend/process.h"
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/pem/armour.h"
#include "lib/settings/config.h"
#include "lib/settings/core_dumps.h"
#include "lib/vault/vault.h"
#include "master_key.h"
#include "seal.h"
#include "wrapping.h"

#include <openssl/evp.h>

struct sealing {
    const regrsa_config *config;
    struct rr_key_source source;
    const struct rr_engine *engine;
    regrsa_vault *backend; /* that seals the key; or NULL, and then: */
    struct rr_vault_file *vault;
    struct rr_context context; /* its own, so that no cache or DRBG outlives the job */
    EVP_PKEY *clear;
    regrsa_public_key result;
};

/* The tag is checked and the result verified, so success is proof that the key works. */
static regrsa_status sign_on(const struct rr_backend *backend, void *state,
                             const struct rr_key *sealed)
{
    const struct rr_private_type *type = rr_private_type_of(sealed);
    uint8_t buffer[RR_MAX_OUTPUT_BYTES];
    struct rr_request request;

    RR_TRY(type->make_trial(&request, buffer, sealed));
    RR_TRY(backend->run(state, &request));
    return type->verify_trial ? type->verify_trial(&request) : REGRSA_OK;
}

static regrsa_status sign_once(const struct sealing *job, const struct rr_master *master)
{
    void *process;

    RR_TRY(rr_process_open(&process, job->engine, master));

    const regrsa_status status = sign_on(&rr_process_backend, process, &job->result.sealed);
    rr_process_backend.close(process);
    if (status == REGRSA_ERR_FAULT)
        return rr_fail_hint(status, "check the key with \"openssl pkey -check\"",
                            "a trial signature with the sealed key failed its check");
    return status;
}

static regrsa_status obtain(struct sealing *job)
{
    return job->source.obtain(&job->clear, job->context.library, job->source.argument);
}

static regrsa_status seal(void *argument, const struct rr_master *master)
{
    struct sealing *job = argument;

    if (!job->source.before_prompt)
        RR_TRY(obtain(job));
    RR_TRY(rr_seal(&job->result, job->clear, master));
    return sign_once(job, master);
}

/*
 * An inconsistent key would count toward the backend's limit on faults, so the first trial is made
 * here, under a master key that protects nothing. Only a true fault can then fail the second.
 */
static regrsa_status try_and_seal_through_backend(struct sealing *job)
{
    uint8_t key[RR_MASTER_KEY_BYTES];
    struct rr_master throwaway = {.key = key};

    RR_TRY(rr_forbid_core_dumps(job->config));
    RR_TRY(rr_random(key, sizeof(key)));
    RR_TRY(rr_derive_check_value(throwaway.check_value, key));
    if (job->source.before_prompt)
        RR_TRY(obtain(job));

    RR_TRY(seal(job, &throwaway));
    RR_TRY(rr_seal_through(&job->result, job->clear, job->backend));
    return sign_on(job->backend->backend, job->backend->state, &job->result.sealed);
}

static regrsa_status obtain_and_seal(struct sealing *job)
{
    const struct rr_master_source source = {.config = job->config, .vault = job->vault};

    if (job->source.before_prompt)
        RR_TRY(obtain(job));
    return rr_with_master_key(&source, seal, job);
}

static regrsa_status seal_in_own_context(void *argument)
{
    struct sealing *job = argument;

    RR_TRY(rr_context_open(&job->context));

    const regrsa_status status =
        job->backend ? try_and_seal_through_backend(job) : obtain_and_seal(job);
    EVP_PKEY_free(job->clear);
    rr_context_close(&job->context);
    return status;
}

regrsa_status rr_seal_new_key(const regrsa_config *config, uint8_t *text, size_t capacity,
                              size_t *size, struct rr_key_source source)
{
    struct sealing job = {.config = config, .source = source};

    RR_TRY(rr_config_engine(config, &job.engine));
    RR_TRY(rr_open_sealing_backend(&job.backend, config));
    if (!job.backend)
        RR_TRY(rr_vault_file_read(&job.vault, config));

    const regrsa_status status = rr_confine(seal_in_own_context, &job);
    regrsa_vault_close(job.backend);
    free(job.vault);
    RR_TRY(status);
    return rr_armour(text, capacity, size, job.result.content, rr_key_bytes(&job.result.sealed),
                     REGRSA_SEALED_KEY_LABEL);
}
