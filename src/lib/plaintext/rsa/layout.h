/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* An RSA key's integers, between libcrypto's form, a sealed key's and PKCS#1's. */
#ifndef RR_RSA_LAYOUT_H
#define RR_RSA_LAYOUT_H

#include "lib/plaintext/private_type.h"

extern const struct rr_private_type rr_rsa_private_type;

#endif
