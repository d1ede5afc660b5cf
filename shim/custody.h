/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The master key's life: unlocking, and every event that ends it. */
#ifndef RR_CUSTODY_H
#define RR_CUSTODY_H

#include "runner.h"

#include <regrsa_ioctl.h>

int rr_custody_init(void);
void rr_custody_exit(void);

/* Unlocks, or gives the key to the CPUs that lack it. The caller wipes `master_key`. */
int rr_custody_unlock(const u8 master_key[RR_MASTER_KEY_BYTES],
		      const u8 vault_id[RR_VAULT_ID_BYTES], const u8 check_value[RR_BLOCK_BYTES]);

/* On return no CPU holds the key, and no step is using it. `reason` is a REGRSA_IOC_LOCKED_*. */
void rr_custody_lock(u32 reason);

/* Returns why the device is locked, or REGRSA_IOC_UNLOCKED with a copy of the session. */
u32 rr_custody_session(struct rr_session *session);

/* Call after a job gave -ENOKEY. Locks the device if no CPU is left that holds the key. */
void rr_custody_check_for_loss(void);

#endif
