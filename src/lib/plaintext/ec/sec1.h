/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The ASN.1 forms of a private key on a curve. Keys are made as clear_key.h says. */
#ifndef RR_SEC1_H
#define RR_SEC1_H

#include "lib/base/crypto.h"

#include <openssl/asn1.h>

/* Whether `der` starts with RFC 5915's ECPrivateKey. */
bool rr_is_sec1(struct rr_bytes der);

/*
 * Reads one. `outer` is the ECParameters that PKCS#8 gives beside it, or NULL. After a failure the
 * caller still frees *key.
 */
regrsa_status rr_read_sec1(EVP_PKEY **key, struct rr_bytes der, const ASN1_TYPE *outer);

/* Reads RFC 8410's CurvePrivateKey. */
regrsa_status rr_read_ed25519_seed(EVP_PKEY **key, struct rr_bytes der);

#endif
