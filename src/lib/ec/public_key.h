/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The public half of a key on a curve. */
#ifndef RR_EC_PUBLIC_KEY_H
#define RR_EC_PUBLIC_KEY_H

#include "core/ec/key.h"
#include "lib/key/public_type.h"

enum { RR_EC_MAX_NUMBER_BYTES = 48, RR_EC_MAX_POINT_BYTES = 1 + 2 * RR_EC_MAX_NUMBER_BYTES };

extern const struct rr_public_type rr_ecdsa_public_type, rr_ed25519_public_type;

/* Writes the point as regrsa_public_key_point() gives it, and returns its length. */
size_t rr_ec_encode_point(uint8_t point[RR_EC_MAX_POINT_BYTES], const struct rr_key *sealed);

#endif
