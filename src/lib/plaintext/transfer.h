// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The master key's one journey between processes: from "regrsa unlock" to the agent. */
#ifndef RR_TRANSFER_H
#define RR_TRANSFER_H

#include "master_key.h"

regrsa_status rr_master_key_send(int channel, const struct rr_master_source *source);

/* Waits for it, and checks it against its check value. Call this inside rr_confine(). */
regrsa_status rr_master_key_receive(struct rr_master *master, uint8_t key[RR_MASTER_KEY_BYTES],
                                    int channel);

#endif
