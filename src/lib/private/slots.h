// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A vault's slots. Each holds the master key for one passphrase, recovery key or TPM. */
#ifndef RR_PRIVATE_SLOTS_H
#define RR_PRIVATE_SLOTS_H

#include "tpm.h"

#define REGRSA_MAX_SLOTS 32
#define REGRSA_SLOT_NAME_SIZE 64 /* with its terminator */
#define REGRSA_FIRST_SLOT_NAME "default"

/* Vaults store these numbers. A slot of a later kind is kept, and opens nothing. */
typedef enum regrsa_slot_kind {
    REGRSA_SLOT_PASSPHRASE = 1,
    REGRSA_SLOT_RECOVERY = 2,
    REGRSA_SLOT_TPM = 3
} regrsa_slot_kind;

typedef struct regrsa_slot {
    char name[REGRSA_SLOT_NAME_SIZE];
    regrsa_slot_kind kind;
    uint32_t kdf_mib; /* a passphrase's cost; otherwise 0 */
    uint32_t pcrs;    /* a bit for each PCR that a TPM's slot is bound to; otherwise 0 */
} regrsa_slot;

/* Nothing authenticates this until the vault is opened. */
typedef struct regrsa_slot_list {
    unsigned int format;
    size_t retired_keys;
    size_t count;
    regrsa_slot slots[REGRSA_MAX_SLOTS];
} regrsa_slot_list;

REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_slots_read(const regrsa_config *config,
                                                             regrsa_slot_list *list);

typedef struct regrsa_new_slot {
    const char *name;
    regrsa_slot_kind kind;

    /* For REGRSA_PASSPHRASE_NEW. 0 means REGRSA_DEFAULT_KDF_MIB. */
    uint32_t kdf_mib;

    /* Is given the line with the recovery key before the vault changes, and may cancel. */
    regrsa_status (*show_recovery_key)(void *user, const char *line, size_t length);
    void *user;

    const regrsa_tpm *tpm;
    uint32_t pcrs;
} regrsa_new_slot;

/*
 * Each of these takes any slot's passphrase or recovery key, and replaces the file in one step. Of
 * two calls that overlap, one gives REGRSA_ERR_BUSY.
 */

REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_slot_add(const regrsa_config *config,
                                                           const regrsa_new_slot *slot);

/* The passphrase must open a slot that stays, so one that a person can open always does. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_slot_remove(const regrsa_config *config,
                                                              const char *name);

typedef struct regrsa_passphrase_change {
    char changed[REGRSA_SLOT_NAME_SIZE];
    char same_passphrase[REGRSA_SLOT_NAME_SIZE]; /* a slot that the old one still opens, or "" */
} regrsa_passphrase_change;

/*
 * As regrsa_vault_change_passphrase(), for the slot `name`. NULL means the one that the passphrase
 * opens or, given a recovery key, the vault's only passphrase.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status
regrsa_slot_change_passphrase(const regrsa_config *config, regrsa_passphrase_change *result,
                              const char *name, uint32_t kdf_mib);

/* As regrsa_unlock(), with a TPM's slot. If the TPM opens none: REGRSA_ERR_PASSPHRASE. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_unlock_with_tpm(const regrsa_config *config,
                                                                  const regrsa_tpm *tpm);

#endif
