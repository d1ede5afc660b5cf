/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* How a step runs: with interrupts off, on a CPU that holds the master key. */
#ifndef RR_RUNNER_H
#define RR_RUNNER_H

#include "core/engine.h"
#include "core/operation.h"

/* One unlocked period. Nothing here is secret, and a copy may outlive the period. */
struct rr_session {
	struct rr_runner runner;
	const struct rr_engine *engine; /* a copy may have another */
	u64 id; /* never 0, and never reused */
	u8 vault_id[RR_VAULT_ID_BYTES];
	u32 *faults; /* in a copy, counts the results that its request withheld; or NULL */
};

/* The caller serialises this, and sets runner.note_fault, whose observer is the session. */
void rr_session_init(struct rr_session *session, const u8 vault_id[RR_VAULT_ID_BYTES],
		     const u8 check_value[RR_BLOCK_BYTES]);

/*
 * Gives the master key to every online CPU. Needs cpus_read_lock() and reserved debug registers.
 * A key that does not match the check value displaces no right one, and gives -EKEYREJECTED.
 */
int rr_session_add_cpus(const struct rr_session *session, const u8 *master_key);

/* As core's functions, with memory of their own, and returning 0 or a negative error number. */
int rr_session_probe(const struct rr_session *session);
int rr_session_authenticate(const struct rr_session *session, const struct rr_key *key);
int rr_session_private(const struct rr_session *session, const struct rr_request *request);
int rr_session_seal(const struct rr_session *session, u8 *sealed, const struct rr_key *clear);

#endif
