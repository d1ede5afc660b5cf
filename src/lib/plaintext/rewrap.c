// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Moves sealed keys from one vault to another, inside the bytes of their files. */
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/base/interruption.h"
#include "lib/pem/armour.h"
#include "master_key.h"
#include "passphrase.h"
#include "seal.h"

struct rewrapping {
    const regrsa_config *config;
    regrsa_config *new_config;
    regrsa_rewrap_file *files;
    size_t count;
    struct rr_vault_file old_vault, new_vault;
    size_t keys_to_move;
    /* NULL in the first pass, which only checks and counts. */
    const struct rr_master *old_master, *new_master;
};

static bool is_in(const regrsa_public_key *key, const struct rr_vault_file *vault)
{
    return memcmp(key->sealed.vault_id, vault->vault_id, RR_VAULT_ID_BYTES) == 0;
}

/* In the second pass, `key` comes back in the new vault; `moved` says whether it had to move. */
static regrsa_status visit_key(struct rewrapping *job, regrsa_public_key *key, bool *moved,
                               const uint8_t *content, size_t size)
{
    *moved = false;
    RR_TRY(rr_check_interruption());
    RR_TRY(rr_public_key_parse(key, content, size));
    if (size != rr_key_bytes(&key->sealed))
        return rr_fail(REGRSA_ERR_FORMAT, "the sealed key is armoured twice");
    if (is_in(key, &job->new_vault))
        return REGRSA_OK;
    if (!is_in(key, &job->old_vault))
        return rr_report_wrong_vault(&key->sealed, job->old_vault.vault_id);
    job->keys_to_move++;
    *moved = job->new_master != NULL;
    return *moved ? rr_reseal(key, job->old_master, job->new_master) : REGRSA_OK;
}

/* A file without armour may be one key's bare bytes. */
static regrsa_status visit_bare_key(struct rewrapping *job, regrsa_rewrap_file *file)
{
    regrsa_public_key key;
    bool moved;

    RR_TRY(visit_key(job, &key, &moved, file->data, file->size));
    memcpy(file->data, key.content, file->size);
    file->moved = moved;
    return REGRSA_OK;
}

static regrsa_status visit_file(struct rewrapping *job, regrsa_rewrap_file *file)
{
    struct rr_pem_walk walk = {.next = file->data, .end = file->data + file->size};
    uint8_t content[RR_KEY_MAX_BYTES + 1]; /* a longer one is refused for its length */
    struct rr_pem_block block;
    regrsa_public_key key;
    size_t size;
    bool moved;

    file->moved = 0;
    for (bool is_first = true;; is_first = false) {
        const enum rr_armour_result result = rr_dearmour_next(
            content, sizeof(content), &size, &block, &walk, REGRSA_SEALED_KEY_LABEL);

        if (result == RR_ARMOUR_ABSENT)
            return is_first ? visit_bare_key(job, file) : REGRSA_OK;
        if (result != RR_ARMOUR_OK)
            return rr_report_armour(result, "the sealed key");
        RR_TRY(
            visit_key(job, &key, &moved, content, size < sizeof(content) ? size : sizeof(content)));
        rr_armour_overwrite(file->data + (block.body - file->data), key.content, size);
        file->moved += moved;
    }
}

static regrsa_status visit_files(struct rewrapping *job)
{
    for (size_t i = 0; i < job->count; i++) {
        const regrsa_status status = visit_file(job, &job->files[i]);

        if (status != REGRSA_OK)
            return rr_fail_in_file(status, job->files[i].name);
    }
    return REGRSA_OK;
}

static regrsa_status move_keys(void *argument, const struct rr_master *new_master)
{
    struct rewrapping *job = argument;

    job->new_master = new_master;
    return visit_files(job);
}

static regrsa_status open_new_vault(void *argument, const struct rr_master *old_master)
{
    struct rewrapping second_pass = *(struct rewrapping *)argument;
    const struct rr_master_source source = {.config = second_pass.new_config,
                                            .vault = &second_pass.new_vault};
    struct rr_passphrase passphrase;

    RR_TRY(rr_config_passphrase(second_pass.config, &passphrase, REGRSA_PASSPHRASE_NEW, false));
    RR_TRY(regrsa_config_set_passphrase(second_pass.new_config, REGRSA_PASSPHRASE_VAULT,
                                        passphrase.bytes, passphrase.length));
    second_pass.old_master = old_master;
    return rr_with_master_key(&source, move_keys, &second_pass);
}

static regrsa_status rewrap(struct rewrapping *job, const char *new_vault)
{
    RR_TRY(regrsa_config_set(job->new_config, REGRSA_SETTING_VAULT, new_vault));
    RR_TRY(rr_vault_file_read(&job->old_vault, job->config));

    const regrsa_status status = rr_vault_file_read(&job->new_vault, job->new_config);
    if (status == REGRSA_ERR_NOT_FOUND)
        rr_set_hint("create it first, with \"regrsa init --vault FILE\"");
    RR_TRY(status);
    if (memcmp(job->old_vault.vault_id, job->new_vault.vault_id, RR_VAULT_ID_BYTES) == 0)
        return rr_fail_hint(REGRSA_ERR_ARGUMENT,
                            "create a vault with a new master key: regrsa init --vault FILE",
                            "\"%s\" is the vault in use, or a copy of it", new_vault);
    RR_TRY(visit_files(job));
    if (job->keys_to_move == 0)
        return REGRSA_OK;
    return rr_with_master_key(
        &(struct rr_master_source){.config = job->config, .vault = &job->old_vault}, open_new_vault,
        job);
}

regrsa_status regrsa_rewrap(const regrsa_config *config, regrsa_rewrap_file *files, size_t count,
                            const char *new_vault)
{
    RR_KEEP_HOST_STATE;
    struct rewrapping job = {.config = config, .files = files, .count = count};

    if ((!files && count) || !new_vault)
        return rr_fail_null();
    for (size_t i = 0; i < count; i++) {
        if (!files[i].name || !files[i].data)
            return rr_fail_null();
    }
    RR_TRY(regrsa_config_new(&job.new_config));

    const regrsa_status status = rewrap(&job, new_vault);
    regrsa_config_free(job.new_config);
    return status;
}
