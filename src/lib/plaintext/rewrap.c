// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Opens two vaults, to move sealed keys from one to the other. */
#include "key_mover.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "master_key.h"
#include "passphrase.h"

#include <string.h>

struct rewrapping {
    const regrsa_config *config;
    regrsa_config *new_config;
    regrsa_use_mover_fn *use;
    void *user;
    struct rr_vault_file *old_vault, *new_vault;
    struct rr_master *old_masters; /* the old vault's master key, and those that it has retired */
};

static regrsa_status offer(void *argument, const struct rr_master *new_master)
{
    const struct rewrapping *job = argument;

    return rr_offer_key_mover(new_master, job->old_masters, 1 + job->old_vault->retired_count,
                              job->use, job->user);
}

static regrsa_status offer_to_check(struct rewrapping *job)
{
    struct rr_master to = {0};

    memcpy(to.vault_id, job->new_vault->vault_id, RR_VAULT_ID_BYTES);
    memcpy(job->old_masters[0].vault_id, job->old_vault->vault_id, RR_VAULT_ID_BYTES);
    for (size_t i = 0; i < job->old_vault->retired_count; i++)
        memcpy(job->old_masters[1 + i].vault_id, job->old_vault->retired_ids[i], RR_VAULT_ID_BYTES);
    return offer(job, &to);
}

static regrsa_status open_new_vault(void *argument, struct rr_keyring *old_keyring)
{
    struct rewrapping *job = argument;
    const struct rr_master_source source = {.config = job->new_config, .vault = job->new_vault};
    struct rr_passphrase passphrase;

    RR_TRY(rr_keyring_masters(job->old_masters, old_keyring, job->old_vault));
    RR_TRY(rr_config_passphrase(job->config, &passphrase, REGRSA_PASSPHRASE_NEW, false));
    RR_TRY(regrsa_config_set_passphrase(job->new_config, REGRSA_PASSPHRASE_VAULT, passphrase.bytes,
                                        passphrase.length));
    return rr_with_master_key(&source, offer, job);
}

static regrsa_status rewrap(struct rewrapping *job, const char *new_vault)
{
    RR_TRY(regrsa_config_set(job->new_config, REGRSA_SETTING_VAULT, new_vault));
    RR_TRY(rr_vault_file_read(&job->old_vault, job->config));

    regrsa_status status = rr_vault_file_read(&job->new_vault, job->new_config);
    if (status == REGRSA_ERR_NOT_FOUND)
        rr_set_hint("create it first, with \"regrsa init --vault FILE\"");
    RR_TRY(status);
    if (rr_vault_file_has_key(job->old_vault, job->new_vault->vault_id))
        return rr_fail_hint(REGRSA_ERR_ARGUMENT,
                            "create a vault with a new master key: regrsa init --vault FILE",
                            "\"%s\" is the vault in use, or a copy of it", new_vault);
    job->old_masters = calloc(1 + job->old_vault->retired_count, sizeof(*job->old_masters));
    if (!job->old_masters)
        return rr_fail_memory();
    status = offer_to_check(job);
    if (status != REGRSA_ERR_LOCKED)
        return status;
    return rr_with_keyring(
        &(struct rr_master_source){.config = job->config, .vault = job->old_vault}, open_new_vault,
        job);
}

regrsa_status regrsa_rewrap_with(const regrsa_config *config, const char *new_vault,
                                 regrsa_use_mover_fn *use, void *user)
{
    RR_KEEP_HOST_STATE;
    struct rewrapping job = {.config = config, .use = use, .user = user};

    RR_TRY(regrsa_config_new(&job.new_config));

    const regrsa_status status = rewrap(&job, new_vault);
    free(job.old_masters);
    free(job.old_vault);
    free(job.new_vault);
    regrsa_config_free(job.new_config);
    return status;
}

struct file_list {
    regrsa_rewrap_file *files;
    size_t count;
};

static regrsa_status move_all(void *user, const regrsa_key_mover *mover)
{
    const struct file_list *list = user;
    regrsa_status outcome = REGRSA_OK;

    for (size_t i = 0; i < list->count; i++) {
        const regrsa_status status = regrsa_move_keys_in(mover, &list->files[i]);

        if (status == REGRSA_ERR_LOCKED)
            outcome = status;
        else if (status != REGRSA_OK)
            return rr_fail_in_file(status, list->files[i].name);
    }
    return outcome;
}

regrsa_status regrsa_rewrap(const regrsa_config *config, regrsa_rewrap_file *files, size_t count,
                            const char *new_vault)
{
    if ((!files && count) || !new_vault)
        return rr_fail_null();
    for (size_t i = 0; i < count; i++) {
        if (!files[i].name || !files[i].data)
            return rr_fail_null();
    }
    return regrsa_rewrap_with(config, new_vault, move_all, &(struct file_list){files, count});
}
