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

static regrsa_status replace_master_key(const struct job *job, struct rr_keyring *keyring)
{
    struct rr_vault_file *file = job->file;

    memcpy(keyring->retired_keys[file->retired_count], keyring->master_key, RR_MASTER_KEY_BYTES);
    memcpy(file->retired_ids[file->retired_count++], file->vault_id, RR_VAULT_ID_BYTES);
    RR_TRY(rr_random(keyring->master_key, sizeof(keyring->master_key)));
    RR_TRY(rr_vault_id_advance(file->vault_id));
    RR_TRY(rr_derive_check_value(file->check_value, keyring->master_key));
    return rr_keyring_store(file, job->old, keyring);
}

/*
 * Leaves `info` without a vault id if there is no module or agent. One that is there and does not
 * answer may hold this vault, so that is a failure, unless the settings say to do without it.
 */
static regrsa_status describe_backend(const struct job *job, regrsa_info *info)
{
    const regrsa_status status =
        job->rotation->switches_backend ? rr_holder_info(job->config, info) : REGRSA_ERR_NO_DEVICE;

    if (status == REGRSA_OK)
        return REGRSA_OK;
    *info = (regrsa_info){0};
    if (status == REGRSA_ERR_NO_DEVICE ||
        strcmp(regrsa_config_get(job->config, REGRSA_SETTING_BACKEND), "process") == 0 ||
        (status == REGRSA_ERR_NO_AGENT &&
         access(regrsa_config_get(job->config, REGRSA_SETTING_SOCKET), F_OK) != 0))
        return REGRSA_OK;
    rr_set_hint("it may be unlocked with this vault; if it is not, use --backend process");
    return status;
}

/* The one of these that the module or the agent holds, or NULL. Also notes its state. */
static regrsa_status find_held(const struct rr_master **held, const struct job *job,
                               const struct rr_master *masters, size_t count)
{
    regrsa_info info;

    *held = NULL;
    RR_TRY(describe_backend(job, &info));
    for (size_t i = 0; i < count && (info.flags & REGRSA_INFO_VAULT_ID); i++) {
        if (memcmp(masters[i].vault_id, info.vault_id, RR_VAULT_ID_BYTES) == 0)
            *held = &masters[i];
    }
    job->rotation->backend = *held ? REGRSA_BACKEND_ON_RETIRED_KEY : REGRSA_BACKEND_UNAFFECTED;
    if (info.lock_reason)
        job->rotation->backend = REGRSA_BACKEND_LEFT_LOCKED;
    return REGRSA_OK;
}

/* Rotating an old copy would make a vault that looks like the newest, and lacks a master key. */
static regrsa_status refuse_old_copy(const struct job *job)
{
    const struct rr_vault_file *old = job->old;
    struct rr_master *ids = calloc(1 + old->retired_count, sizeof(*ids));
    regrsa_info info;
    bool is_old;

    if (!ids)
        return rr_fail_memory();
    memcpy(ids[0].vault_id, old->vault_id, RR_VAULT_ID_BYTES);
    for (size_t i = 0; i < old->retired_count; i++)
        memcpy(ids[1 + i].vault_id, old->retired_ids[i], RR_VAULT_ID_BYTES);

    const regrsa_status status = rr_look_for_other_rotation(
        &is_old, ids, 1 + old->retired_count, job->rotation->check, job->rotation->user);
    free(ids);
    RR_TRY(status);
    RR_TRY(describe_backend(job, &info));
    if (!is_old && (!(info.flags & REGRSA_INFO_VAULT_ID) ||
                    !regrsa_vault_ids_are_related(info.vault_id, old->vault_id) ||
                    rr_vault_file_has_key(old, info.vault_id)))
        return REGRSA_OK;
    return rr_fail_hint(REGRSA_ERR_WRONG_VAULT,
                        "find the vault that the last rotation wrote, and keep every backup",
                        "this is an old copy of the vault: %s a master key that it does not have",
                        is_old ? "a key is sealed under" : "the backend is unlocked with");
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
    regrsa_status status = regrsa_lock(job->config);

    if (status == REGRSA_OK) {
        status = unlock_with(job->config, master);
        job->rotation->backend =
            status == REGRSA_OK ? REGRSA_BACKEND_SWITCHED : REGRSA_BACKEND_LEFT_LOCKED;
    }
    return status;
}

/* A write that fails in its last step, the sync, has replaced the file all the same. */
static regrsa_status write_vault(const struct job *job)
{
    const regrsa_status status = rr_vault_file_write(job->file, job->old, job->config);
    uint8_t id[RR_VAULT_ID_BYTES];

    job->rotation->wrote_vault =
        status == REGRSA_OK || (regrsa_vault_read_id(job->config, id) == REGRSA_OK &&
                                memcmp(id, job->file->vault_id, sizeof(id)) == 0);
    return status;
}

static regrsa_status write_move_and_switch(const struct job *job, const struct rr_master *masters)
{
    regrsa_rotation *rotation = job->rotation;
    const size_t retired_count = job->file->retired_count;
    const struct rr_master *held;

    RR_TRY(rotation->makes_master_key ? write_vault(job) : rr_vault_file_sync(job->config));
    RR_TRY(rr_offer_key_mover(masters, masters + 1, retired_count, rotation->move, rotation->user));
    if (!rotation->switches_backend)
        return REGRSA_OK;

    /* It may have been locked or unlocked meanwhile. */
    RR_TRY(find_held(&held, job, masters + 1, retired_count));
    return held ? switch_backend(job, masters) : REGRSA_OK;
}

static regrsa_status rotate(void *argument, struct rr_keyring *keyring)
{
    const struct job *job = argument;
    struct rr_master masters[1 + RR_MAX_RETIRED_KEYS];
    const struct rr_master *held;

    if (job->rotation->makes_master_key)
        RR_TRY(replace_master_key(job, keyring));
    RR_TRY(rr_keyring_masters(masters, keyring, job->file));
    RR_TRY(find_held(&held, job, masters + 1, job->file->retired_count));
    if (held)
        RR_TRY(check_right_to_switch(job->config, held));

    /* A hang-up after sshd's key has moved, and before the switch, would keep everyone out. */
    const uint64_t mask = rr_block_signals();
    const regrsa_status status = write_move_and_switch(job, masters);
    rr_set_signal_mask(mask);
    return status;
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
        RR_TRY(rr_vault_check_single_name(config));
        RR_TRY(refuse_old_copy(&(struct job){config, rotation, old, file}));
        rr_vault_file_list(&slots, old);
        rotation->announce(rotation->user, &slots);
    }
    return rr_with_keyring(&(struct rr_master_source){.config = config, .vault = old}, rotate,
                           &(struct job){config, rotation, old, file});
}
