/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Answers the SSH agent protocol's requests. It lists keys and signs, and refuses all the rest. */
#ifndef RR_CLI_SSH_PROTOCOL_H
#define RR_CLI_SSH_PROTOCOL_H

#include "identities.h"

enum { RR_SSH_MAX_MESSAGE_BYTES = 256 * 1024 }; /* as in OpenSSH */

/* Neither message includes its length. `reply` has room for the longest; returns its size. */
size_t rr_ssh_answer(uint8_t *reply, const struct rr_ssh_keys *keys, struct rr_wire request);

#endif
