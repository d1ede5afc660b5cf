/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The object behind an EVP_PKEY of ours. */
#ifndef RR_PROVIDER_KEY_H
#define RR_PROVIDER_KEY_H

#include "provider.h"

#include <openssl/types.h>
#include <stdatomic.h>

/* Never changes once it is filled, so threads and duplicates share it. */
struct rr_pkey {
    struct rr_provider *provider;
    const char *type; /* "RSA" or "RSA-PSS" */
    /*
     * An ordinary public key of another provider's. It answers whatever needs no secret, so that
     * those answers are OpenSSL's own. NULL while the object is empty.
     */
    EVP_PKEY *public_half;
    regrsa_key *sealed; /* NULL in a public key */
    /*
     * A signature begun on the public half, only ever copied; NULL in a public key. A server signs
     * once per context, and in OpenSSL 3.0 a new context costs several percent of a signature.
     */
    EVP_PKEY_CTX *begun_signature;
    atomic_uint references;
};

const char *rr_pkey_type(const regrsa_public_key *public_key);

/* An empty key, or NULL. */
struct rr_pkey *rr_pkey_new(struct rr_provider *provider, const char *type);
struct rr_pkey *rr_pkey_share(struct rr_pkey *key);
void rr_pkey_free(struct rr_pkey *key);

/* Each sets the public half of an empty key. */
bool rr_pkey_set_params(struct rr_pkey *key, const OSSL_PARAM params[]);
bool rr_pkey_set_public(struct rr_pkey *key, const regrsa_public_key *public_key);

bool rr_pkey_begin_signature(struct rr_pkey *key);

#endif
