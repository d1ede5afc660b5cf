/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Tells whose issuer a search by subject is after.
 *
 * Java builds a chain by searching for the issuer's name and taking the first result, which is a
 * matter of luck once a CA has changed its key. But it lists the private keys first, and then
 * builds their chains in that order. So each thread's place in that order is followed, and the
 * issuer from that key's own file comes first. No result is added or left out.
 */
#ifndef RR_PKCS11_CHAIN_WALK_H
#define RR_PKCS11_CHAIN_WALK_H

#include "listing.h"

/* The thread has listed the private keys. */
void rr_chain_walk_start(void);

bool rr_chain_walk_is_active(void);

/*
 * If the walk expects a search for `subject`, moves on and returns the key whose chain is being
 * built; *issuer is then that key's own certificate of that name, or is empty. Otherwise NULL.
 */
const struct rr_key_files *rr_chain_walk_step(struct rr_bytes *issuer,
                                              const struct rr_listing *listing,
                                              struct rr_bytes subject);

#endif
