// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "keyring.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/plaintext/wrapping.h"

#include <sodium.h>

enum {
    SALT_OFFSET = offsetof(struct rr_vault_header, keyring_salt),
    MAX_PLAINTEXT_BYTES = (REGRSA_MAX_SLOTS + RR_MAX_RETIRED_KEYS) * RR_KEYRING_ENTRY_BYTES,
};

static_assert(RR_SLOT_BOX_BYTES == RR_MASTER_KEY_BYTES + RR_BOX_OVERHEAD_BYTES, "a box's size");

static regrsa_status derive_keyring_key(uint8_t key[RR_AES_KEY_BYTES],
                                        const struct rr_vault_file *file, const uint8_t *master_key)
{
    const uint8_t *salt = file->content + SALT_OFFSET;

    RR_TRY(rr_derive(key, master_key, salt, RR_PURPOSE_KEYRING_LOW));
    return rr_derive(key + RR_BLOCK_BYTES, master_key, salt, RR_PURPOSE_KEYRING_HIGH);
}

/* Gives REGRSA_ERR_ALTERED, and no detail, if the secret is not this slot's. */
static regrsa_status unwrap_master_key(uint8_t master_key[RR_MASTER_KEY_BYTES],
                                       const struct rr_vault_file *file, size_t slot,
                                       const uint8_t secret[RR_SLOT_SECRET_BYTES])
{
    struct rr_box_keys keys;

    if (file->version == 1)
        return rr_open_record(file->content, file->public_size, master_key, RR_MASTER_KEY_BYTES,
                              secret);
    RR_TRY(rr_box_derive_keys(&keys, secret));
    return rr_box_open(master_key, RR_MASTER_KEY_BYTES, file->slots[slot].box, &keys);
}

static regrsa_status try_slot(struct rr_keyring *keyring, const struct rr_vault_file *file,
                              size_t slot, const struct rr_credential *credential)
{
    uint8_t secret[RR_SLOT_SECRET_BYTES], master_key[RR_MASTER_KEY_BYTES];

    RR_TRY(rr_slot_type_of(file->slots[slot].kind)->open(&file->slots[slot], secret, credential));

    const regrsa_status status = unwrap_master_key(master_key, file, slot, secret);
    if (status == REGRSA_OK && keyring->known_slot == RR_NO_SLOT) {
        keyring->known_slot = slot;
        memcpy(keyring->known_secret, secret, sizeof(secret));
        memcpy(keyring->master_key, master_key, sizeof(master_key));
    } else if (status == REGRSA_OK) {
        keyring->also_opened = slot;
    }
    rr_wipe(master_key, sizeof(master_key));
    return status == REGRSA_ERR_ALTERED ? REGRSA_ERR_PASSPHRASE : status;
}

/* A slot that cannot be tried, as for lack of memory, must not keep the others from opening. */
static regrsa_status try_slots(struct rr_keyring *keyring, const struct rr_vault_file *file,
                               const struct rr_credential *credential, bool tries_every_slot)
{
    regrsa_status failure = REGRSA_ERR_PASSPHRASE;

    keyring->known_slot = keyring->also_opened = RR_NO_SLOT;
    for (const struct rr_slot_type *const *type = rr_slot_types; *type; type++) {
        if ((*type)->takes_passphrase != (credential->passphrase != NULL))
            continue;
        for (size_t slot = 0; slot < file->slot_count; slot++) {
            if (file->slots[slot].kind != (*type)->kind)
                continue;

            const regrsa_status status = try_slot(keyring, file, slot, credential);
            if (status == REGRSA_ERR_CANCELLED || (status == REGRSA_OK && !tries_every_slot))
                return status;
            if (status != REGRSA_OK && status != REGRSA_ERR_PASSPHRASE)
                failure = status;
        }
    }
    return keyring->known_slot == RR_NO_SLOT ? failure : REGRSA_OK;
}

static regrsa_status try_passphrase(struct rr_keyring *keyring, const struct rr_vault_file *file,
                                    const regrsa_config *config, bool tries_every_slot)
{
    struct rr_passphrase passphrase;
    const struct rr_credential credential = {.config = config, .passphrase = &passphrase};

    RR_TRY(rr_config_passphrase(config, &passphrase, REGRSA_PASSPHRASE_VAULT, false));

    const regrsa_status status = try_slots(keyring, file, &credential, tries_every_slot);
    rr_wipe(&passphrase, sizeof(passphrase));
    if (status != REGRSA_ERR_PASSPHRASE)
        return status;
    return rr_fail_hint(status, "a passphrase file counts whole, but for one final line ending",
                        "wrong passphrase for the vault \"%s\"",
                        regrsa_config_get(config, REGRSA_SETTING_VAULT));
}

static regrsa_status try_tpm(struct rr_keyring *keyring, const struct rr_vault_file *file,
                             const regrsa_config *config, const regrsa_tpm *tpm)
{
    const regrsa_status status =
        try_slots(keyring, file, &(struct rr_credential){.config = config, .tpm = tpm}, false);

    if (status == REGRSA_ERR_PASSPHRASE)
        return rr_fail_hint(status, "add one with \"regrsa slot add NAME --tpm\"",
                            "the vault has no slot for this machine's TPM, or the TPM was cleared");
    if (status == REGRSA_OK)
        return REGRSA_OK;
    rr_set_hint("unlock with a passphrase; if the machine has changed for good, remove that slot "
                "and add it again");
    return REGRSA_ERR_PASSPHRASE;
}

/* The tag covers the whole file, so it also shows that nobody has planted or renamed a slot. */
static regrsa_status open_keyring(struct rr_keyring *keyring, const struct rr_vault_file *file)
{
    const size_t split = file->slot_count * RR_KEYRING_ENTRY_BYTES, size = rr_keyring_bytes(file);
    uint8_t key[RR_AES_KEY_BYTES], plaintext[MAX_PLAINTEXT_BYTES];

    RR_TRY(derive_keyring_key(key, file, keyring->master_key));

    const regrsa_status status =
        rr_open_record(file->content, file->public_size, plaintext, size, key);
    if (status == REGRSA_ERR_ALTERED)
        return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE,
                            "the vault was altered: its list of slots fails authentication");
    RR_TRY(status);
    memcpy(keyring->public_keys, plaintext, split);
    memcpy(keyring->retired_keys, plaintext + split, size - split);
    rr_wipe(plaintext, size);
    return REGRSA_OK;
}

regrsa_status rr_keyring_open(struct rr_keyring *keyring, const struct rr_vault_file *file,
                              const regrsa_config *config, const regrsa_tpm *tpm,
                              bool tries_every_slot)
{
    RR_TRY(tpm ? try_tpm(keyring, file, config, tpm)
               : try_passphrase(keyring, file, config, tries_every_slot));
    return file->version == 1 ? REGRSA_OK : open_keyring(keyring, file);
}

/*
 * The secret seals a second time only after a slot was added and removed again. The master key and
 * the associated data are then the same, and so is the result.
 */
static bool fits_format1(const struct rr_vault_file *file, const struct rr_keyring *keyring)
{
    return file->slot_count == 1 && file->retired_count == 0 && keyring->known_slot == 0 &&
           file->slots[0].kind == REGRSA_SLOT_PASSPHRASE &&
           strcmp(file->slots[0].name, REGRSA_FIRST_SLOT_NAME) == 0;
}

/* The salt depends on all that is sealed, so a generator that repeats cannot make it repeat. */
static regrsa_status seal_keyring(struct rr_vault_file *file, const struct rr_keyring *keyring)
{
    const size_t split = file->slot_count * RR_KEYRING_ENTRY_BYTES, size = rr_keyring_bytes(file);
    uint8_t key[RR_AES_KEY_BYTES], plaintext[MAX_PLAINTEXT_BYTES], digest[RR_SHA256_BYTES];
    const struct rr_bytes parts[] = {{file->content, file->public_size}, {plaintext, size}};

    memcpy(plaintext, keyring->public_keys, split);
    memcpy(plaintext + split, keyring->retired_keys, size - split);
    RR_TRY(rr_random(file->content + SALT_OFFSET, RR_PARAMETER_BYTES));
    RR_TRY(rr_digest(digest, REGRSA_HASH_SHA256, parts, sizeof(parts) / sizeof(*parts)));
    memcpy(file->content + SALT_OFFSET, digest, RR_PARAMETER_BYTES);
    RR_TRY(derive_keyring_key(key, file, keyring->master_key));
    return rr_seal_record(file->content, file->public_size, plaintext, size, key);
}

regrsa_status rr_keyring_note_public_key(struct rr_keyring *keyring)
{
    struct rr_box_keys keys;

    RR_TRY(rr_box_derive_keys(&keys, keyring->known_secret));
    memcpy(keyring->public_keys[keyring->known_slot], keys.public_key, RR_BOX_KEY_BYTES);
    return REGRSA_OK;
}

static regrsa_status store_format2(struct rr_vault_file *file, struct rr_keyring *keyring)
{
    if (keyring->known_slot != RR_NO_SLOT)
        RR_TRY(rr_keyring_note_public_key(keyring));
    for (size_t i = 0; i < file->slot_count; i++)
        RR_TRY(rr_box_seal(file->slots[i].box, keyring->master_key, RR_MASTER_KEY_BYTES,
                           keyring->public_keys[i]));
    rr_vault_file_lay_out(file);
    return seal_keyring(file, keyring);
}

/* The content is about to replace what may be the only copy. */
static regrsa_status check_stored(const struct rr_vault_file *file,
                                  const struct rr_keyring *keyring)
{
    struct rr_keyring again = *keyring;

    if ((keyring->known_slot != RR_NO_SLOT &&
         unwrap_master_key(again.master_key, file, keyring->known_slot, keyring->known_secret)) ||
        (file->version != 1 && open_keyring(&again, file)) ||
        sodium_memcmp(&again, keyring, sizeof(again)) != 0)
        return rr_fail(REGRSA_ERR_FAULT, "the vault that was to be written failed its check");
    return rr_check_master_key(again.master_key, file->check_value);
}

/* The keyring has lain in memory through prompts, so what it kept is compared with the old file. */
static regrsa_status check_kept(const struct rr_vault_file *file, const struct rr_vault_file *old,
                                const struct rr_keyring *keyring)
{
    const bool was_rotated = file->retired_count > old->retired_count;
    struct rr_keyring before;

    memcpy(before.master_key,
           was_rotated ? keyring->retired_keys[old->retired_count] : keyring->master_key,
           RR_MASTER_KEY_BYTES);
    RR_TRY(rr_check_master_key(before.master_key, old->check_value));
    if (old->version == 1)
        return REGRSA_OK;
    RR_TRY(open_keyring(&before, old));

    int differs = sodium_memcmp(before.retired_keys, keyring->retired_keys,
                                old->retired_count * RR_KEYRING_ENTRY_BYTES);
    for (size_t i = 0; i < file->slot_count; i++) {
        const size_t was = rr_find_slot(old, file->slots[i].name);

        if (i != keyring->known_slot)
            differs |= was == old->slot_count ||
                       sodium_memcmp(before.public_keys[was], keyring->public_keys[i],
                                     RR_KEYRING_ENTRY_BYTES);
    }
    return differs ? rr_fail(REGRSA_ERR_FAULT, "the vault's keyring has changed in memory")
                   : REGRSA_OK;
}

regrsa_status rr_keyring_store(struct rr_vault_file *file, const struct rr_vault_file *old,
                               struct rr_keyring *keyring)
{
    file->version = fits_format1(file, keyring) ? 1 : 2;
    if (file->version == 1) {
        rr_vault_file_lay_out(file);
        RR_TRY(rr_seal_record(file->content, file->public_size, keyring->master_key,
                              RR_MASTER_KEY_BYTES, keyring->known_secret));
    } else {
        RR_TRY(store_format2(file, keyring));
    }
    RR_TRY(rr_vault_file_set_checksum(file));
    RR_TRY(check_stored(file, keyring));
    return old ? check_kept(file, old, keyring) : REGRSA_OK;
}

regrsa_status rr_keyring_masters(struct rr_master *masters, const struct rr_keyring *keyring,
                                 const struct rr_vault_file *file)
{
    masters[0].key = keyring->master_key;
    memcpy(masters[0].vault_id, file->vault_id, RR_VAULT_ID_BYTES);
    memcpy(masters[0].check_value, file->check_value, RR_BLOCK_BYTES);
    for (size_t i = 0; i < file->retired_count; i++) {
        struct rr_master *retired = &masters[1 + i];

        retired->key = keyring->retired_keys[i];
        memcpy(retired->vault_id, file->retired_ids[i], RR_VAULT_ID_BYTES);
        RR_TRY(rr_derive_check_value(retired->check_value, retired->key));
    }
    return REGRSA_OK;
}
