/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The one way in which C code comes to hold a master key. */
#ifndef RR_MASTER_KEY_H
#define RR_MASTER_KEY_H

#include "lib/vault/vault_file.h"

struct rr_master_source {
    enum {
        RR_FROM_VAULT,   /* a slot of `vault`, which `config` gives the means to open */
        RR_FROM_CHANNEL, /* a client's message on `channel`; see transfer.h */
    } kind;
    const regrsa_config *config;
    const struct rr_vault_file *vault; /* NULL to read the file that `config` names */
    int channel;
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

#endif
