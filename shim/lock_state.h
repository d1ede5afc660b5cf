/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Unlocking, and every event that locks the device again. */
#ifndef RR_LOCK_STATE_H
#define RR_LOCK_STATE_H

#include "runner.h"

#include <regrsa_ioctl.h>

int rr_lock_state_init(void);
void rr_lock_state_exit(void);

/* Unlocks, or gives the key to the CPUs that lack it. The caller wipes `master_key`. */
int rr_unlock(const u8 master_key[RR_MASTER_KEY_BYTES], const u8 vault_id[RR_VAULT_ID_BYTES],
	      const u8 check_value[RR_BLOCK_BYTES]);

/* On return no CPU holds the key, and no step is using it. `reason` is a REGRSA_IOC_LOCKED_*. */
void rr_lock(u32 reason);

/* Returns why the device is locked, or REGRSA_IOC_UNLOCKED with a copy of the session. */
u32 rr_current_session(struct rr_session *session);

/* Call after a job gave -ENOKEY. Locks the device if no CPU is left that holds the key. */
void rr_lock_if_key_lost(void);

#endif
