/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* PSS salt lengths as OpenSSL writes them: a number of bytes, or a negative RSA_PSS_SALTLEN_*. */
#ifndef RR_PROVIDER_SALT_H
#define RR_PROVIDER_SALT_H

#include "provider/provider.h"

/* RSA_PSS_SALTLEN_AUTO_DIGEST_MAX, which OpenSSL 3.0 lacks. */
enum { RR_SALT_AUTO_DIGEST_MAX = -4 };

/* Reads an integer or a string. Unlike OpenSSL, does not take a word it does not know for 0. */
bool rr_salt_from_param(const struct rr_provider *provider, int *salt, const OSSL_PARAM *param);

/* The number of bytes that `salt` stands for when signing; negative if the hash does not fit. */
int rr_salt_bytes(int salt, int modulus_bits, int hash_bytes);

#endif
