// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* All that a vault file keeps secret. Call these inside rr_confine(), with the keyring on its
 * stack. */
#ifndef RR_KEYRING_H
#define RR_KEYRING_H

#include "box.h"
#include "slot.h"

#define RR_NO_SLOT SIZE_MAX

/* The file says how many slots and retired keys there are. */
struct rr_keyring {
    uint8_t master_key[RR_MASTER_KEY_BYTES];

    /* Secret, because a box does not show who sealed it: whoever has one of these can forge it. */
    uint8_t public_keys[REGRSA_MAX_SLOTS][RR_BOX_KEY_BYTES];
    uint8_t retired_keys[RR_MAX_RETIRED_KEYS][RR_MASTER_KEY_BYTES];

    size_t known_slot; /* the one that was opened or made last, or RR_NO_SLOT */
    uint8_t known_secret[RR_SLOT_SECRET_BYTES];
    size_t also_opened; /* RR_NO_SLOT, unless every slot was tried */
};

/*
 * Opens a slot with `tpm` or, if that is NULL, with the vault's passphrase from `config`. Gives
 * REGRSA_ERR_PASSPHRASE if it fits none.
 */
regrsa_status rr_keyring_open(struct rr_keyring *keyring, const struct rr_vault_file *file,
                              const regrsa_config *config, const regrsa_tpm *tpm,
                              bool tries_every_slot);

/* Derives the known slot's public key. */
regrsa_status rr_keyring_note_public_key(struct rr_keyring *keyring);

/* Makes the file's content from its fields and the keyring, in format 1 if that can hold them.
 * `old` is the file that the keyring came from, or NULL. */
regrsa_status rr_keyring_store(struct rr_vault_file *file, const struct rr_vault_file *old,
                               struct rr_keyring *keyring);

/* Fills `masters` with the master key and then the retired ones: 1 + file->retired_count. */
regrsa_status rr_keyring_masters(struct rr_master *masters, const struct rr_keyring *keyring,
                                 const struct rr_vault_file *file);

#endif
