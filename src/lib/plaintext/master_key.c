// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "master_key.h"

#include "confine.h"
#include "lib/base/error.h"
#include "lib/base/signals.h"
#include "slots/passphrase_slot.h"
#include "transfer.h"

/* What crosses into rr_confine(). */
struct job {
    struct rr_master_source source;
    rr_master_key_fn *function;
    void *argument;
    bool blocks_signals;
};

static regrsa_status obtain(struct rr_master *master, uint8_t key[RR_MASTER_KEY_BYTES],
                            const struct rr_master_source *source)
{
    if (source->kind == RR_FROM_CHANNEL)
        return rr_master_key_receive(master, key, source->channel);
    memcpy(master->vault_id, source->vault->vault_id, RR_VAULT_ID_BYTES);
    memcpy(master->check_value, source->vault->check_value, RR_BLOCK_BYTES);
    return rr_passphrase_slot_open(source->vault, key, source->config);
}

static regrsa_status obtain_and_use(void *argument)
{
    const struct job *job = argument;
    uint8_t key[RR_MASTER_KEY_BYTES];
    struct rr_master master = {.key = key};

    RR_TRY(obtain(&master, key, &job->source));

    const uint64_t mask = job->blocks_signals ? rr_block_signals() : 0;
    const regrsa_status status = job->function(job->argument, &master);
    rr_wipe(key, sizeof(key));
    if (job->blocks_signals)
        rr_set_signal_mask(mask);
    return status;
}

static regrsa_status run(struct job job)
{
    struct rr_vault_file file;

    if (job.source.kind == RR_FROM_VAULT && !job.source.vault) {
        RR_TRY(rr_vault_file_read(&file, job.source.config));
        job.source.vault = &file;
    }
    return rr_confine(obtain_and_use, &job);
}

regrsa_status rr_with_master_key(const struct rr_master_source *source, rr_master_key_fn *function,
                                 void *argument)
{
    return run((struct job){*source, function, argument, .blocks_signals = false});
}

regrsa_status rr_master_key_hand_over(const struct rr_master_source *source, rr_master_key_fn *take,
                                      void *state)
{
    return run((struct job){*source, take, state, .blocks_signals = true});
}
