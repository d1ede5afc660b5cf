// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Gives a vault a new master key, and brings keys and the backend from its retired ones to it. */
#ifndef RR_PRIVATE_ROTATION_H
#define RR_PRIVATE_ROTATION_H

#include "rewrap.h"
#include "slots.h"

typedef struct regrsa_rotation {
    bool makes_master_key; /* false to finish an earlier rotation */
    bool
        switches_backend; /* if the module or the agent holds a retired key, once `move` succeeds */

    /* Shows whom the new key will be encrypted to, before the passphrase is asked for. */
    void (*announce)(void *user, const regrsa_slot_list *slots);
    regrsa_use_mover_fn *check; /* goes over the keys first, with a mover that has no master keys */
    regrsa_use_mover_fn *move;  /* no signal is handled from the vault's change to the switch */
    void *user;

    /* How far it came, whatever the status. */
    bool wrote_vault;
    enum {
        REGRSA_BACKEND_UNAFFECTED, /* it holds no retired key, or is absent */
        REGRSA_BACKEND_ON_RETIRED_KEY,
        REGRSA_BACKEND_LEFT_LOCKED, /* whether by a switch that did not finish, or on purpose */
        REGRSA_BACKEND_SWITCHED
    } backend;
} regrsa_rotation;

/* The vault is on the disk, with every earlier master key in it, before `move` is called. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_rotate(const regrsa_config *config,
                                                         regrsa_rotation *rotation);

/* Whether the two are ids of one vault, at the same rotation or at different ones. */
REGRSA_API bool regrsa_vault_ids_are_related(const uint8_t one[REGRSA_VAULT_ID_SIZE],
                                             const uint8_t other[REGRSA_VAULT_ID_SIZE]);

/* The cause, such as "it is unlocked with another vault", and the remedy. Both are static. */
typedef struct regrsa_mismatch {
    const char *cause, *hint;
} regrsa_mismatch;

/* For a backend that holds the master key `held`, and not a vault file's present one. */
REGRSA_API regrsa_mismatch regrsa_explain_mismatch(const uint8_t held[REGRSA_VAULT_ID_SIZE],
                                                   const uint8_t vault_id[REGRSA_VAULT_ID_SIZE]);

#endif
