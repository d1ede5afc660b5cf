// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "lib/private/rotation.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/base/signals.h"
#include "lib/plaintext/key_mover.h"
#include "lib/plaintext/master_key.h"
#include "lib/plaintext/wrapping.h"
#include "lib/vault/unlock.h"
#include "lib/vault/vault_id.h"
#include "lib/vault/vault_write.h"

struct job {
    const regrsa_config *config;
    regrsa_rotation *rotation;
    const struct rr_vault_file *old;
    struct rr_vault_file *file;
};

static regrsa_status replace_master_key(struct rr_vault_file *file, struct rr_keyring *keyring)
{
    memcpy(keyring->retired_keys[file->retired_count], keyring->master_key, RR_MASTER_KEY_BYTES);
    memcpy(file->retired_ids[file->retired_count++], file->vault_id, RR_VAULT_ID_BYTES);
    RR_TRY(rr_random(keyring->master_key, sizeof(keyring->master_key)));
    RR_TRY(rr_vault_id_advance(file->vault_id));
    RR_TRY(rr_derive_check_value(file->check_value, keyring->master_key));
    return rr_keyring_store(file, keyring);
}

/* The one of these that the module or the agent holds, or NULL. */
static const struct rr_master *held_by_backend(const regrsa_config *config,
                                               const struct rr_master *masters, size_t count)
{
    regrsa_info info;

    if (rr_holder_info(config, &info) != REGRSA_OK || !(info.flags & REGRSA_INFO_VAULT_ID))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (memcmp(masters[i].vault_id, info.vault_id, RR_VAULT_ID_BYTES) == 0)
            return &masters[i];
    }
    return NULL;
}

static regrsa_status unlock_with(const regrsa_config *config, const struct rr_master *master)
{
    return rr_unlock_holder(
        &(struct rr_master_source){.kind = RR_FROM_CALLER, .config = config, .master = master});
}

/* Unlocking it with the key that it has changes nothing, and takes the same privilege. */
static regrsa_status check_right_to_switch(const regrsa_config *config,
                                           const struct rr_master *held)
{
    const regrsa_status status = unlock_with(config, held);

    if (status == REGRSA_ERR_PERMISSION)
        return rr_fail_hint(status, "run as root",
                            "this machine's backend is unlocked with the vault, and you may not "
                            "switch it to another master key");
    return status;
}

static regrsa_status switch_backend(const struct job *job, const struct rr_master *master)
{
    const uint64_t mask = rr_block_signals();
    regrsa_status status = regrsa_lock(job->config);

    if (status == REGRSA_OK) {
        status = unlock_with(job->config, master);
        job->rotation->backend =
            status == REGRSA_OK ? REGRSA_BACKEND_SWITCHED : REGRSA_BACKEND_LEFT_LOCKED;
    }
    rr_set_signal_mask(mask);
    return status;
}

static regrsa_status rotate(void *argument, struct rr_keyring *keyring)
{
    const struct job *job = argument;
    regrsa_rotation *rotation = job->rotation;
    struct rr_master masters[1 + RR_MAX_RETIRED_KEYS];
    const struct rr_master *retired = masters + 1, *held = NULL;

    if (rotation->makes_master_key)
        RR_TRY(replace_master_key(job->file, keyring));
    RR_TRY(rr_keyring_masters(masters, keyring, job->file));

    const size_t retired_count = job->file->retired_count;
    if (rotation->switches_backend)
        held = held_by_backend(job->config, retired, retired_count);
    if (held) {
        RR_TRY(check_right_to_switch(job->config, held));
        rotation->backend = REGRSA_BACKEND_ON_RETIRED_KEY;
    }
    if (rotation->makes_master_key) {
        RR_TRY(rr_vault_file_write(job->file, job->old, job->config));
        rotation->wrote_vault = true;
    }
    RR_TRY(rr_vault_file_sync(job->config));
    RR_TRY(rr_offer_key_mover(&masters[0], retired, retired_count, rotation->move, rotation->user));

    /* It may have been locked or unlocked meanwhile. */
    rotation->backend = REGRSA_BACKEND_UNAFFECTED;
    if (!rotation->switches_backend || !held_by_backend(job->config, retired, retired_count))
        return REGRSA_OK;
    rotation->backend = REGRSA_BACKEND_ON_RETIRED_KEY;
    return switch_backend(job, &masters[0]);
}

regrsa_status regrsa_rotate(const regrsa_config *config, regrsa_rotation *rotation)
{
    RR_KEEP_HOST_STATE;
    RR_AUTO_VAULT_FILE old = NULL;
    RR_AUTO_VAULT_FILE file = NULL;
    regrsa_slot_list slots;

    RR_TRY(rr_vault_file_read(&old, config));
    RR_TRY(rr_vault_file_new(&file, old));
    if (rotation->makes_master_key) {
        if (old->retired_count == RR_MAX_RETIRED_KEYS)
            return rr_fail_hint(
                REGRSA_ERR_LIMIT, "move the keys to a new vault with \"regrsa rewrap --to\"",
                "the vault has %d retired master keys, which is the limit", RR_MAX_RETIRED_KEYS);
        rr_vault_file_list(&slots, old);
        rotation->announce(rotation->user, &slots);
    }
    return rr_with_keyring(&(struct rr_master_source){.config = config, .vault = old}, rotate,
                           &(struct job){config, rotation, old, file});
}
