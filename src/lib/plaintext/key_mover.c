// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "key_mover.h"

#include "confine.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/base/interruption.h"
#include "lib/pem/armour.h"
#include "lib/vault/vault_id.h"
#include "seal.h"

struct regrsa_key_mover {
    const struct rr_master *to, *from;
    size_t from_count;
    regrsa_use_mover_fn *use;
    void *user;
    bool *met_other_rotation; /* or NULL */
};

struct moving {
    const regrsa_key_mover *mover;
    regrsa_rewrap_file *file;
};

static bool is_under(const regrsa_public_key *key, const struct rr_master *master)
{
    return memcmp(key->sealed.vault_id, master->vault_id, RR_VAULT_ID_BYTES) == 0;
}

/* For a key under none of the mover's master keys. A rotation's include all the retired ones. */
static regrsa_status report_stranger(const regrsa_key_mover *mover, const struct rr_key *key)
{
    const uint8_t *to = mover->to->vault_id, *from = mover->from_count ? mover->from->vault_id : to;
    const bool is_of_target = regrsa_vault_ids_are_related(key->vault_id, to);

    if (mover->met_other_rotation)
        *mover->met_other_rotation |= is_of_target;
    if (regrsa_vault_ids_are_related(from, to))
        return rr_report_key_not_in_vault(key, to);
    return is_of_target ? rr_report_wrong_vault(key, to) : rr_report_key_not_in_vault(key, from);
}

/* Parses `content` into `key`, which comes back moved if the mover has the master keys. */
static regrsa_status move_key(const struct moving *job, regrsa_public_key *key,
                              const uint8_t *content, size_t size)
{
    const regrsa_key_mover *mover = job->mover;

    RR_TRY(rr_check_interruption());
    RR_TRY(rr_public_key_parse(key, content, size));
    if (size != rr_key_bytes(&key->sealed))
        return rr_fail(REGRSA_ERR_FORMAT, "the sealed key is armoured twice");
    if (is_under(key, mover->to))
        return REGRSA_OK;
    for (size_t i = 0; i < mover->from_count; i++) {
        if (is_under(key, &mover->from[i])) {
            job->file->moved++;
            return mover->to->key ? rr_reseal(key, &mover->from[i], mover->to) : REGRSA_OK;
        }
    }
    return report_stranger(mover, &key->sealed);
}

static regrsa_status move_block(const struct moving *job, const struct rr_pem_block *block)
{
    uint8_t content[RR_KEY_MAX_BYTES + 1]; /* a longer one is refused for its length */
    regrsa_public_key key;
    size_t size;
    const enum rr_armour_result result = rr_dearmour_block(content, sizeof(content), &size, block);

    if (result != RR_ARMOUR_OK)
        return rr_report_armour(result, "the sealed key");
    RR_TRY(move_key(job, &key, content, size < sizeof(content) ? size : sizeof(content)));
    rr_armour_overwrite(job->file->data, block, key.content, size);
    return REGRSA_OK;
}

static regrsa_status move_file(void *argument)
{
    const struct moving *job = argument;
    regrsa_rewrap_file *file = job->file;
    struct rr_pem_walk walk = {.next = file->data, .end = file->data + file->size};
    struct rr_pem_block block;
    regrsa_public_key key;
    bool has_armour = false;

    while (rr_pem_next(&walk, &block)) {
        if (rr_pem_label_is(block.label, REGRSA_SEALED_KEY_LABEL)) {
            RR_TRY(move_block(job, &block));
            has_armour = true;
        }
    }
    if (has_armour)
        return REGRSA_OK;
    /* It may be one key's bare bytes. */
    RR_TRY(move_key(job, &key, file->data, file->size));
    memcpy(file->data, key.content, file->size);
    return REGRSA_OK;
}

regrsa_status regrsa_move_keys_in(const regrsa_key_mover *mover, regrsa_rewrap_file *file)
{
    RR_KEEP_HOST_STATE;

    file->moved = 0;
    RR_TRY(rr_confine(move_file, &(struct moving){mover, file}));
    if (file->moved > 0 && !mover->to->key)
        return rr_fail(REGRSA_ERR_LOCKED, "the vaults must be opened to move the key");
    return REGRSA_OK;
}

static regrsa_status call_user(void *argument)
{
    const regrsa_key_mover *mover = argument;

    return mover->use(mover->user, mover);
}

regrsa_status rr_offer_key_mover(const struct rr_master *to, const struct rr_master *from,
                                 size_t from_count, regrsa_use_mover_fn *use, void *user)
{
    return rr_call_outside(call_user, &(regrsa_key_mover){to, from, from_count, use, user, NULL});
}

regrsa_status rr_look_for_other_rotation(bool *found, const struct rr_master *masters, size_t count,
                                         regrsa_use_mover_fn *use, void *user)
{
    const regrsa_key_mover mover = {masters, masters + 1, count - 1, use, user, found};

    *found = false;

    const regrsa_status status = use(user, &mover);
    return status == REGRSA_ERR_LOCKED ? REGRSA_OK : status;
}
