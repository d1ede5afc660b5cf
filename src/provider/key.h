/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The object behind an EVP_PKEY of ours. */
#ifndef RR_PROVIDER_KEY_H
#define RR_PROVIDER_KEY_H

#include "provider.h"

#include <openssl/types.h>
#include <stdatomic.h>

struct rr_pkey;

/* One of OpenSSL's types of key, and so one of our key managers. */
struct rr_pkey_type {
    const char *name;
    const char *ours, *theirs; /* property queries for our manager, and for any other */
    const char *private_param; /* which only a clear private key has */
    const char *signature;     /* the names of its operations */
    const char *cipher;        /* and KEM; or NULL */
    bool has_curve;            /* as a parameter, which may stand without a key */
    bool signs_digests;
    bool (*set_public)(struct rr_pkey *key, const regrsa_public_key *public_key);
};

extern const struct rr_pkey_type rr_pkey_rsa, rr_pkey_rsa_pss, rr_pkey_ec, rr_pkey_ed25519;

/* Never changes once it is filled, so threads and duplicates share it. */
struct rr_pkey {
    struct rr_provider *provider;
    const struct rr_pkey_type *type;
    /*
     * An ordinary public key of another provider's. It answers whatever needs no secret, so that
     * those answers are OpenSSL's own. NULL while the object is empty.
     */
    EVP_PKEY *public_half;
    bool is_only_curve; /* `public_half` stands for its parameters alone */
    regrsa_key *sealed; /* NULL in a public key */
    /*
     * A signature begun on the public half, only ever copied; NULL in a public key. A server signs
     * once per context, and in OpenSSL 3.0 a new context costs several percent of a signature.
     */
    EVP_PKEY_CTX *begun_signature;
    atomic_uint references;
};

const struct rr_pkey_type *rr_pkey_type_of(const regrsa_public_key *public_key);

/* An empty key, or NULL. */
struct rr_pkey *rr_pkey_new(struct rr_provider *provider, const struct rr_pkey_type *type);
struct rr_pkey *rr_pkey_share(struct rr_pkey *key);
void rr_pkey_free(struct rr_pkey *key);

/* Sets the public half of an empty key. */
bool rr_pkey_set_params(struct rr_pkey *key, const OSSL_PARAM params[]);

bool rr_pkey_begin_signature(struct rr_pkey *key);

#endif
