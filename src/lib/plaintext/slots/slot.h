// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * A kind of slot makes a secret, and gives it again to whoever may open the slot. The slot's key
 * pair is derived from that secret. Call these inside rr_confine().
 */
#ifndef RR_SLOT_H
#define RR_SLOT_H

#include "lib/plaintext/passphrase.h"
#include "lib/vault/vault_file.h"

enum { RR_SLOT_SECRET_BYTES = 32 };

/* What is offered to a vault: a passphrase, which may be a recovery key, or else a TPM. */
struct rr_credential {
    const regrsa_config *config;
    const struct rr_passphrase *passphrase;
    const regrsa_tpm *tpm;
};

struct rr_slot_type {
    regrsa_slot_kind kind;
    bool takes_passphrase; /* so a person can open it, on any machine */

    /* Fills in the data of a slot of zeros. */
    regrsa_status (*make)(struct rr_slot *slot, uint8_t secret[RR_SLOT_SECRET_BYTES],
                          const regrsa_new_slot *request, const regrsa_config *config);

    /* Success does not show that the secret is the right one. */
    regrsa_status (*open)(const struct rr_slot *slot, uint8_t secret[RR_SLOT_SECRET_BYTES],
                          const struct rr_credential *credential);
};

extern const struct rr_slot_type rr_passphrase_slot, rr_recovery_slot, rr_tpm_slot;

/* In the order in which they are tried, and ended by NULL. */
extern const struct rr_slot_type *const rr_slot_types[];

/* NULL for a kind from a later release. */
const struct rr_slot_type *rr_slot_type_of(unsigned int kind);

/* As rr_passphrase_slot.make(), with the passphrase of any role. */
regrsa_status rr_passphrase_slot_make(struct rr_slot *slot, uint8_t secret[RR_SLOT_SECRET_BYTES],
                                      const regrsa_config *config, regrsa_passphrase_role role,
                                      uint32_t kdf_mib);

#endif
