// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "master_key.h"

#include "confine.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/base/signals.h"
#include "lib/private/open_vault.h"
#include "transfer.h"

/* What crosses into rr_confine(). */
struct job {
    struct rr_master_source source;
    rr_master_key_fn *use_master;
    rr_keyring_fn *use_keyring;
    void *argument;
    bool blocks_signals;
};

/* What regrsa_with_open_vault() holds. */
static _Thread_local const struct open_vault {
    struct rr_master_source source;
    regrsa_status (*function)(void *);
    void *argument;
    const struct rr_master *masters;
} * open_vault;

static regrsa_status open_keyring(struct rr_keyring *keyring, const struct rr_master_source *source)
{
    return rr_keyring_open(keyring, source->vault, source->config, source->tpm,
                           source->tries_every_slot);
}

static regrsa_status choose(struct rr_master *master, const struct rr_master *masters, size_t count,
                            const uint8_t *wanted)
{
    for (size_t i = 0; i < count; i++) {
        *master = masters[i];
        if (memcmp(master->vault_id, wanted, RR_VAULT_ID_BYTES) == 0)
            return REGRSA_OK;
    }
    return rr_fail(REGRSA_ERR_WRONG_VAULT, "the vault does not have that master key");
}

static regrsa_status take_from_vault(struct rr_master *master, struct rr_keyring *keyring,
                                     const struct rr_master_source *source)
{
    const uint8_t *wanted = source->vault_id ? source->vault_id : source->vault->vault_id;
    struct rr_master masters[1 + RR_MAX_RETIRED_KEYS];

    if (open_vault && open_vault->source.config == source->config)
        return choose(master, open_vault->masters, 1 + open_vault->source.vault->retired_count,
                      wanted);
    RR_TRY(open_keyring(keyring, source));
    RR_TRY(rr_keyring_masters(masters, keyring, source->vault));
    return choose(master, masters, 1 + source->vault->retired_count, wanted);
}

/* The key ends up in `keyring`, unless it is the caller's. */
static regrsa_status obtain(struct rr_master *master, struct rr_keyring *keyring,
                            const struct rr_master_source *source)
{
    master->key = keyring->master_key;
    switch (source->kind) {
    case RR_FROM_CHANNEL:
        return rr_master_key_receive(master, keyring->master_key, source->channel);
    case RR_FROM_SENDER:
        return rr_master_key_fetch(master, keyring->master_key, source);
    case RR_FROM_CALLER:
        *master = *source->master;
        return REGRSA_OK;
    default:
        return take_from_vault(master, keyring, source);
    }
}

static regrsa_status obtain_and_use(void *argument)
{
    const struct job *job = argument;
    struct rr_keyring keyring;
    struct rr_master master;

    RR_TRY(obtain(&master, &keyring, &job->source));

    const uint64_t mask = job->blocks_signals ? rr_block_signals() : 0;
    const regrsa_status status = job->use_master(job->argument, &master);
    rr_wipe(&keyring, sizeof(keyring));
    if (job->blocks_signals)
        rr_set_signal_mask(mask);
    return status;
}

static regrsa_status run(struct job job)
{
    RR_AUTO_VAULT_FILE file = NULL;

    if (job.source.kind == RR_FROM_VAULT && !job.source.vault) {
        RR_TRY(rr_vault_file_read(&file, job.source.config));
        job.source.vault = file;
    }
    return rr_confine(obtain_and_use, &job);
}

regrsa_status rr_with_master_key(const struct rr_master_source *source, rr_master_key_fn *function,
                                 void *argument)
{
    return run((struct job){.source = *source, .use_master = function, .argument = argument});
}

regrsa_status rr_master_key_hand_over(const struct rr_master_source *source, rr_master_key_fn *take,
                                      void *state)
{
    return run((struct job){
        .source = *source, .use_master = take, .argument = state, .blocks_signals = true});
}

static regrsa_status open_and_use(void *argument)
{
    const struct job *job = argument;
    struct rr_keyring keyring = {0};

    RR_TRY(open_keyring(&keyring, &job->source));
    return job->use_keyring(job->argument, &keyring);
}

regrsa_status rr_with_keyring(const struct rr_master_source *source, rr_keyring_fn *function,
                              void *argument)
{
    return rr_confine(
        open_and_use,
        &(struct job){.source = *source, .use_keyring = function, .argument = argument});
}

static regrsa_status hold_open(void *argument, struct rr_keyring *keyring)
{
    struct open_vault held = *(const struct open_vault *)argument;
    struct rr_master masters[1 + RR_MAX_RETIRED_KEYS];

    RR_TRY(rr_keyring_masters(masters, keyring, held.source.vault));
    held.masters = masters;
    open_vault = &held;

    const regrsa_status status = rr_call_outside(held.function, held.argument);
    open_vault = NULL;
    return status;
}

regrsa_status regrsa_with_open_vault(const regrsa_config *config, regrsa_status (*function)(void *),
                                     void *argument)
{
    RR_KEEP_HOST_STATE;
    RR_AUTO_VAULT_FILE file = NULL;

    RR_TRY(rr_vault_file_read(&file, config));

    struct open_vault job = {{.config = config, .vault = file}, function, argument, NULL};
    return rr_with_keyring(&job.source, hold_open, &job);
}
