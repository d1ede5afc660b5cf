/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* How messages name a type of key. */
#ifndef RR_PRIVATE_KEY_TYPE_H
#define RR_PRIVATE_KEY_TYPE_H

#include <regrsa_ec.h>

/* "RSA", "P-256", "P-384" or "Ed25519", for a known type. libcrypto knows these names too. */
REGRSA_API const char *regrsa_key_type_title(regrsa_key_type type);

#endif
