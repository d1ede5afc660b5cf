/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* An RSA key's public half. */
#ifndef RR_RSA_PUBLIC_KEY_H
#define RR_RSA_PUBLIC_KEY_H

#include "lib/key/public_type.h"

#define RR_RSA_OUT_OF_RANGE "the input is not below the key's modulus"

extern const struct rr_public_type rr_rsa_public_type;

#endif
