// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Creates a vault, and changes its slots. Each call refuses what it can before it asks for a
 * secret. */
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/plaintext/confine.h"
#include "lib/plaintext/master_key.h"
#include "lib/plaintext/wrapping.h"
#include "lib/settings/conf_file.h"
#include "lib/vault/vault_write.h"

struct change {
    const regrsa_config *config;
    const struct rr_vault_file *old; /* NULL for a new vault */
    struct rr_vault_file *file;      /* a copy, which `edit` changes along with the keyring */
    regrsa_status (*edit)(const struct change *change, struct rr_keyring *keyring);
    regrsa_new_slot request;
    bool tries_every_slot;
    regrsa_passphrase_change *result;
};

static regrsa_status edit_and_write(void *argument, struct rr_keyring *keyring)
{
    const struct change *change = argument;

    RR_TRY(change->edit(change, keyring));
    RR_TRY(rr_keyring_store(change->file, change->old, keyring));
    return rr_vault_file_write(change->file, change->old, change->config);
}

static regrsa_status apply(struct change change)
{
    const struct rr_master_source source = {
        .config = change.config, .vault = change.old, .tries_every_slot = change.tries_every_slot};
    RR_AUTO_VAULT_FILE file = NULL;

    RR_TRY(rr_vault_check_single_name(change.config));
    RR_TRY(rr_vault_file_new(&file, change.old));
    change.file = file;
    return rr_with_keyring(&source, edit_and_write, &change);
}

static regrsa_status check_kdf_request(uint32_t kdf_mib)
{
    if (kdf_mib <= REGRSA_MAX_KDF_MIB)
        return REGRSA_OK;
    return rr_fail(REGRSA_ERR_LIMIT, "the KDF's memory must be 1 to %d MiB, not %u",
                   REGRSA_MAX_KDF_MIB, kdf_mib);
}

/* Empties the slot at `index`, which may be the one after the last, for a new secret. */
static struct rr_slot *begin_slot(struct rr_vault_file *file, struct rr_keyring *keyring,
                                  size_t index, const regrsa_new_slot *request)
{
    struct rr_slot *slot = memset(&file->slots[index], 0, sizeof(*slot));

    memcpy(slot->name, request->name, strlen(request->name) + 1);
    slot->kind = (uint16_t)request->kind;
    file->slot_count += index == file->slot_count;
    keyring->known_slot = index;
    return slot;
}

static regrsa_status make_slot(const struct change *change, struct rr_keyring *keyring,
                               size_t index, const regrsa_new_slot *request)
{
    return rr_slot_type_of(request->kind)
        ->make(begin_slot(change->file, keyring, index, request), keyring->known_secret, request,
               change->config);
}

static regrsa_status make_first_slot(const struct change *change, struct rr_keyring *keyring)
{
    struct rr_vault_file *file = change->file;

    RR_TRY(rr_random(keyring->master_key, sizeof(keyring->master_key)));
    RR_TRY(rr_random(file->vault_id, RR_VAULT_ID_BYTES));
    RR_TRY(rr_derive_check_value(file->check_value, keyring->master_key));
    return rr_passphrase_slot_make(begin_slot(file, keyring, 0, &change->request),
                                   keyring->known_secret, change->config, REGRSA_PASSPHRASE_VAULT,
                                   change->request.kdf_mib);
}

static regrsa_status write_new_keyring(void *change)
{
    return edit_and_write(change, &(struct rr_keyring){0});
}

regrsa_status regrsa_vault_create(const regrsa_config *config, uint32_t kdf_mib)
{
    RR_KEEP_HOST_STATE;
    RR_AUTO_VAULT_FILE file = NULL;
    struct change change = {
        .config = config,
        .edit = make_first_slot,
        .request = {.name = REGRSA_FIRST_SLOT_NAME,
                    .kind = REGRSA_SLOT_PASSPHRASE,
                    .kdf_mib = kdf_mib},
    };

    RR_TRY(rr_conf_file_check());
    RR_TRY(check_kdf_request(kdf_mib));
    RR_TRY(rr_vault_prepare_new_path(config));
    RR_TRY(rr_vault_file_new(&file, NULL));
    change.file = file;
    return rr_confine(write_new_keyring, &change);
}

static regrsa_status check_new_slot(const struct rr_vault_file *file, const char *name)
{
    if (!rr_is_slot_name(name))
        return rr_fail(
            REGRSA_ERR_ARGUMENT,
            "a slot's name has 1 to %d ASCII letters, digits and characters of \"._@-\", "
            "and does not begin with \"-\"",
            REGRSA_SLOT_NAME_SIZE - 1);
    if (rr_find_slot(file, name) < file->slot_count)
        return rr_fail_hint(REGRSA_ERR_EXISTS, "choose another name, or remove that slot first",
                            "the vault already has a slot \"%s\"", name);
    if (file->slot_count == REGRSA_MAX_SLOTS)
        return rr_fail_hint(REGRSA_ERR_LIMIT, "remove one first",
                            "the vault already has %d slots, which is the limit", REGRSA_MAX_SLOTS);
    return REGRSA_OK;
}

static regrsa_status find_slot(size_t *index, const struct rr_vault_file *file, const char *name)
{
    *index = rr_find_slot(file, name);
    if (*index < file->slot_count)
        return REGRSA_OK;
    return rr_fail_hint(REGRSA_ERR_NOT_FOUND, "\"regrsa slot list\" shows the slots",
                        "the vault has no slot \"%s\"", name);
}

static regrsa_status add_slot(const struct change *change, struct rr_keyring *keyring)
{
    RR_TRY(rr_keyring_note_public_key(keyring)); /* format 1 has none */
    return make_slot(change, keyring, change->old->slot_count, &change->request);
}

regrsa_status regrsa_slot_add(const regrsa_config *config, const regrsa_new_slot *slot)
{
    RR_KEEP_HOST_STATE;
    RR_AUTO_VAULT_FILE old = NULL;

    RR_TRY(check_kdf_request(slot->kdf_mib));
    RR_TRY(rr_vault_file_read(&old, config));
    RR_TRY(check_new_slot(old, slot->name));
    return apply((struct change){.config = config, .old = old, .edit = add_slot, .request = *slot});
}

static regrsa_status remove_slot(const struct change *change, struct rr_keyring *keyring)
{
    struct rr_vault_file *file = change->file;
    const size_t index = rr_find_slot(file, change->request.name);

    /* That the others are listed does not show that anyone still knows how to open one. */
    if (keyring->known_slot == index && keyring->also_opened == RR_NO_SLOT)
        return rr_fail_hint(REGRSA_ERR_PASSPHRASE,
                            "give the passphrase or the recovery key of a slot that stays",
                            "what you gave opens only \"%s\", so the vault might not open again",
                            change->request.name);

    const size_t later = --file->slot_count - index;
    memmove(file->slots + index, file->slots + index + 1, later * sizeof(*file->slots));
    memmove(keyring->public_keys + index, keyring->public_keys + index + 1,
            later * sizeof(*keyring->public_keys));
    if (keyring->known_slot == index)
        keyring->known_slot = RR_NO_SLOT;
    else if (keyring->known_slot > index)
        keyring->known_slot--;
    return REGRSA_OK;
}

static bool a_person_can_open_another(const struct rr_vault_file *file, size_t index)
{
    for (size_t i = 0; i < file->slot_count; i++) {
        const struct rr_slot_type *type = rr_slot_type_of(file->slots[i].kind);

        if (i != index && type && type->takes_passphrase)
            return true;
    }
    return false;
}

regrsa_status regrsa_slot_remove(const regrsa_config *config, const char *name)
{
    RR_KEEP_HOST_STATE;
    RR_AUTO_VAULT_FILE old = NULL;
    size_t index;

    RR_TRY(rr_vault_file_read(&old, config));
    RR_TRY(find_slot(&index, old, name));
    if (!a_person_can_open_another(old, index))
        return rr_fail_hint(REGRSA_ERR_ARGUMENT, "add a passphrase or a recovery key first",
                            "\"%s\" is the last slot that a person can open", name);
    return apply((struct change){
        .config = config,
        .old = old,
        .edit = remove_slot,
        .request.name = name,
        .tries_every_slot = true,
    });
}

/* A recovery key stays as it is, and resets a passphrase. With none to reset, it adds one. */
static regrsa_status choose_passphrase_slot(size_t *index, const struct rr_vault_file *file,
                                            size_t opened)
{
    *index = opened;
    if (file->slots[opened].kind == REGRSA_SLOT_PASSPHRASE)
        return REGRSA_OK;
    *index = file->slot_count;
    for (size_t i = 0; i < file->slot_count; i++) {
        if (file->slots[i].kind != REGRSA_SLOT_PASSPHRASE)
            continue;
        if (*index < file->slot_count)
            return rr_fail_hint(REGRSA_ERR_ARGUMENT, "name one with \"regrsa passwd --slot NAME\"",
                                "a recovery key does not say which of the passphrases to replace");
        *index = i;
    }
    return *index < file->slot_count ? REGRSA_OK : check_new_slot(file, REGRSA_FIRST_SLOT_NAME);
}

static regrsa_status replace_passphrase(const struct change *change, struct rr_keyring *keyring)
{
    const struct rr_vault_file *old = change->old;
    regrsa_new_slot request = change->request;
    size_t index;

    RR_TRY(request.name ? find_slot(&index, old, request.name)
                        : choose_passphrase_slot(&index, old, keyring->known_slot));
    request.name = index < old->slot_count ? old->slots[index].name : REGRSA_FIRST_SLOT_NAME;
    if (!request.kdf_mib && index < old->slot_count)
        request.kdf_mib = old->slots[index].data.kdf.kib / RR_KIB_PER_MIB;

    memcpy(change->result->changed, request.name, strlen(request.name) + 1);
    if (keyring->also_opened != RR_NO_SLOT &&
        (index == keyring->known_slot || index == keyring->also_opened)) {
        const size_t other = keyring->known_slot + keyring->also_opened - index;

        memcpy(change->result->same_passphrase, old->slots[other].name, REGRSA_SLOT_NAME_SIZE);
    }
    return make_slot(change, keyring, index, &request);
}

regrsa_status regrsa_slot_change_passphrase(const regrsa_config *config,
                                            regrsa_passphrase_change *result, const char *name,
                                            uint32_t kdf_mib)
{
    RR_KEEP_HOST_STATE;
    RR_AUTO_VAULT_FILE old = NULL;
    size_t index;

    *result = (regrsa_passphrase_change){0};
    RR_TRY(check_kdf_request(kdf_mib));
    RR_TRY(rr_vault_file_read(&old, config));
    if (name) {
        RR_TRY(find_slot(&index, old, name));
        if (old->slots[index].kind != REGRSA_SLOT_PASSPHRASE)
            return rr_fail_hint(REGRSA_ERR_ARGUMENT, "add a new slot, and remove this one",
                                "the slot \"%s\" has no passphrase", name);
    }
    return apply((struct change){
        .config = config,
        .old = old,
        .edit = replace_passphrase,
        .request = {.name = name, .kind = REGRSA_SLOT_PASSPHRASE, .kdf_mib = kdf_mib},
        .tries_every_slot = true,
        .result = result,
    });
}

regrsa_status regrsa_vault_change_passphrase(const regrsa_config *config, uint32_t kdf_mib)
{
    regrsa_passphrase_change result;

    return regrsa_slot_change_passphrase(config, &result, NULL, kdf_mib);
}
