/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Signatures as SSH encodes them: RFC 8332 for RSA, 5656 for ECDSA and 8709 for Ed25519. */
#ifndef RR_CLI_SSH_SIGNATURE_H
#define RR_CLI_SSH_SIGNATURE_H

#include "lib/private/ssh_wire.h"

#include <regrsa.h>

/* Writes at most 1 KiB at `to`, and on success sets *end. `flags` is from the agent's request. */
regrsa_status rr_ssh_sign(uint8_t **end, uint8_t *to, const regrsa_key *key, struct rr_wire data,
                          uint32_t flags);

#endif
