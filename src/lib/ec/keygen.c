// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A key on a curve is made by an engine, so no C code sees it. */
#include "keygen.h"

#include "lib/backend/process.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/pem/armour.h"
#include "lib/plaintext/master_key.h"
#include "lib/settings/config.h"
#include "lib/vault/vault.h"

struct generation {
    regrsa_key_type type;
    const struct rr_engine *engine;
    union rr_ec_key key;
};

static regrsa_status check_type(regrsa_key_type type)
{
    return type != REGRSA_KEY_RSA && regrsa_key_type_name(type)
               ? REGRSA_OK
               : rr_fail(REGRSA_ERR_ARGUMENT, "the key type %d is no curve", (int)type);
}

regrsa_status rr_ec_generate(union rr_ec_key *key, const struct rr_backend *backend, void *state,
                             regrsa_key_type type)
{
    regrsa_info info = {0};
    union rr_ec_key blank;

    RR_TRY(check_type(type));
    RR_TRY(backend->describe(state, &info));
    rr_ec_blank_key(&blank, (enum rr_key_type_id)type, info.vault_id);
    RR_TRY(backend->run(state, &(struct rr_request){.key = &blank.header,
                                                    .operation = RR_EC_GENERATE,
                                                    .output = key->bytes,
                                                    .output_size = rr_key_bytes(&blank.header)}));
    if (key->header.type != blank.header.type ||
        memcmp(key->header.vault_id, info.vault_id, RR_VAULT_ID_BYTES) != 0 ||
        rr_key_validate(&key->header, rr_key_bytes(&blank.header)) != RR_KEY_WELL_FORMED)
        return rr_fail(REGRSA_ERR_FAULT, "the new key failed its check");
    return backend->check_key(state, &key->header);
}

static regrsa_status generate_in_process(void *argument, const struct rr_master *master)
{
    struct generation *job = argument;
    void *process;

    RR_TRY(rr_process_open(&process, job->engine, master));

    const regrsa_status status = rr_ec_generate(&job->key, &rr_process_backend, process, job->type);
    rr_process_backend.close(process);
    return status;
}

static regrsa_status generate(struct generation *job, const regrsa_config *config)
{
    regrsa_vault *holder;

    RR_TRY(rr_open_sealing_backend(&holder, config));
    if (holder) {
        const regrsa_status status =
            rr_ec_generate(&job->key, holder->backend, holder->state, job->type);

        regrsa_vault_close(holder);
        if (status != REGRSA_ERR_PERMISSION)
            return status;
    }
    RR_TRY(rr_config_engine(config, &job->engine));
    return rr_with_master_key(&(struct rr_master_source){.config = config}, generate_in_process,
                              job);
}

regrsa_status regrsa_keygen_ec(const regrsa_config *config, uint8_t *sealed, size_t sealed_cap,
                               size_t *sealed_len, regrsa_key_type type)
{
    RR_KEEP_HOST_STATE;
    struct generation job = {.type = type};

    if (!sealed || !sealed_len)
        return rr_fail_null();
    RR_TRY(check_type(type));
    RR_TRY(generate(&job, config));
    return rr_armour(sealed, sealed_cap, sealed_len, job.key.bytes, rr_key_bytes(&job.key.header),
                     REGRSA_SEALED_KEY_LABEL);
}
