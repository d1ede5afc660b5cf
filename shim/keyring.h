/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The sealed keys of one open file. Threads and forked processes share it. */
#ifndef RR_KEYRING_H
#define RR_KEYRING_H

#include "core/sealed_key.h"

struct rr_keyring;

struct rr_keyring *rr_keyring_new(void);
void rr_keyring_free(struct rr_keyring *keyring);

/* Returns a positive handle and takes over `key`, or returns an error. */
int rr_keyring_add(struct rr_keyring *keyring, struct rr_key *key);
int rr_keyring_remove(struct rr_keyring *keyring, u32 handle);
int rr_keyring_count(struct rr_keyring *keyring);

/* Returns an ERR_PTR, or a copy for the caller to kfree(), which no unload can take away. */
struct rr_key *rr_keyring_copy(struct rr_keyring *keyring, u32 handle);

#endif
