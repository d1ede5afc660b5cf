// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The master key's ways between processes: to the agent in the clear, and to another machine in a
 * box. */
#ifndef RR_TRANSFER_H
#define RR_TRANSFER_H

#include "master_key.h"

regrsa_status rr_master_key_send(int channel, const struct rr_master_source *source);

/* These two wait for the key, and check it against its check value. Call them inside rr_confine().
 */
regrsa_status rr_master_key_receive(struct rr_master *master, uint8_t key[RR_MASTER_KEY_BYTES],
                                    int channel);
regrsa_status rr_master_key_fetch(struct rr_master *master, uint8_t key[RR_MASTER_KEY_BYTES],
                                  const struct rr_master_source *source);

/* The other end of rr_master_key_fetch(). Call it inside rr_confine(). */
regrsa_status rr_master_key_answer(char answer[REGRSA_LINE_SIZE], const struct rr_master *master,
                                   const char *offer);

#endif
