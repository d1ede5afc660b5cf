/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The secrets of keys on the curves, in the order of core/ec/key.h. */
#ifndef RR_EC_LAYOUT_H
#define RR_EC_LAYOUT_H

#include "lib/plaintext/private_type.h"

extern const struct rr_private_type rr_p256_private_type, rr_p384_private_type,
    rr_ed25519_private_type;

#endif
