// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The one way in which C code comes to hold a master key. */
#ifndef RR_MASTER_KEY_H
#define RR_MASTER_KEY_H

#include "lib/private/remote.h"
#include "slots/keyring.h"

struct rr_master_source {
    enum {
        RR_FROM_VAULT,   /* a slot of `vault`, which `tpm`, or else the passphrase, opens */
        RR_FROM_CHANNEL, /* a client's message on `channel`; see transfer.h */
        RR_FROM_SENDER,  /* the answer that `exchange` gets from another machine */
        RR_FROM_CALLER,  /* `master`, which a caller further up holds */
    } kind;
    const regrsa_config *config;

    const struct rr_vault_file *vault; /* NULL to read the file that `config` names */
    const uint8_t *vault_id;           /* which of its master keys; NULL for the current one */
    const regrsa_tpm *tpm;
    bool tries_every_slot; /* to learn whether the passphrase opens a second one */

    int channel;
    regrsa_exchange_fn *exchange;
    void *user;
    const struct rr_master *master;
};

typedef regrsa_status rr_master_key_fn(void *argument, const struct rr_master *master);

/*
 * Gets the master key, and runs `function` with it inside rr_confine(). Calls may be nested. The
 * key is gone when this returns.
 */
regrsa_status rr_with_master_key(const struct rr_master_source *source, rr_master_key_fn *function,
                                 void *argument);

/* The same for a backend that takes the key: no signal is handled until our copy is wiped. */
regrsa_status rr_master_key_hand_over(const struct rr_master_source *source, rr_master_key_fn *take,
                                      void *state);

typedef regrsa_status rr_keyring_fn(void *argument, struct rr_keyring *keyring);

/* As rr_with_master_key(), with all the secrets of `source->vault`, which `function` may change. */
regrsa_status rr_with_keyring(const struct rr_master_source *source, rr_keyring_fn *function,
                              void *argument);

#endif
