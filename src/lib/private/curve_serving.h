/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the agent does for its clients with keys on the curves. Every input may be anything. */
#ifndef RR_PRIVATE_CURVE_SERVING_H
#define RR_PRIVATE_CURVE_SERVING_H

#include <regrsa_ec.h>

/* Signs a digest, giving r and s, or an Ed25519 message. `out` has REGRSA_MAX_KEY_SIZE bytes. */
REGRSA_API regrsa_status regrsa_agent_sign(const regrsa_vault *vault, uint8_t *out, size_t *out_len,
                                           const uint8_t *sealed, size_t sealed_len,
                                           const uint8_t *in, size_t in_len);

/* Gives the bytes that go inside a new key's armour. `out` has REGRSA_MAX_KEY_SIZE bytes. */
REGRSA_API regrsa_status regrsa_agent_generate(const regrsa_vault *vault, uint8_t *out,
                                               size_t *out_len, regrsa_key_type type);

#endif
