/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What signing and decryption have in common. Each runs beside a twin: the same operation, begun on
 * the key's public half in OpenSSL's own provider. The twin receives the parameters, so defaults,
 * spellings, RSA-PSS restrictions and algorithm identifiers are exactly those of the OpenSSL in
 * use. It verifies and encrypts by itself; for a private operation we read its settings back.
 */
#ifndef RR_PROVIDER_OPERATION_H
#define RR_PROVIDER_OPERATION_H

#include "key.h"

enum { RR_HASH_NAME_SIZE = 64 };

struct rr_operation {
    struct rr_provider *provider;
    struct rr_pkey *key;
    EVP_PKEY_CTX *twin;
};

/* The settings that both kinds of operation have. A hash is 0 if none is set. */
struct rr_scheme {
    int padding; /* an RSA_*_PADDING */
    regrsa_hash hash;
    regrsa_hash mgf1_hash;
};

/* Starts afresh with `begin`, such as EVP_PKEY_sign_init. A NULL key means the same one again. */
bool rr_operation_begin(struct rr_operation *operation, struct rr_pkey *key,
                        int (*begin)(EVP_PKEY_CTX *));

/* `copy` needs rr_operation_end() even if this fails. */
bool rr_operation_copy(struct rr_operation *copy, const struct rr_operation *original);
void rr_operation_end(struct rr_operation *operation);

/* Raises an error unless the key has its private half. */
bool rr_operation_require_private(const struct rr_operation *operation);

/* Raises an error for a hash that libregrsa lacks. */
bool rr_operation_read_scheme(const struct rr_operation *operation, struct rr_scheme *scheme);

#endif
