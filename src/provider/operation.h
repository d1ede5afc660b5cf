/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What our operations have in common. Each runs beside a twin: the same operation, begun on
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

/* Allocates a zeroed context of `size` bytes that begins with a struct rr_operation. */
void *rr_operation_new(struct rr_provider *provider, size_t size);

/* Starts afresh, without a twin. A NULL key means the same one again. */
bool rr_operation_set_key(struct rr_operation *operation, struct rr_pkey *key);

/* The same, and begins the twin with `begin`, such as EVP_PKEY_sign_init. */
bool rr_operation_begin(struct rr_operation *operation, struct rr_pkey *key,
                        int (*begin)(EVP_PKEY_CTX *));

/* `copy` needs rr_operation_end() even if this fails. */
bool rr_operation_copy(struct rr_operation *copy, const struct rr_operation *original);
void rr_operation_end(struct rr_operation *operation);

/* Raises an error for an RSA-PSS key. `key` may be NULL. */
bool rr_operation_require_any_use(const struct rr_operation *operation, const struct rr_pkey *key);

/* Raises an error unless the key has its private half. */
bool rr_operation_require_private(const struct rr_operation *operation);

/* Reads the padding and the hashes, and zeroes the rest. Raises an error if libregrsa lacks one. */
bool rr_operation_read_scheme(const struct rr_operation *operation, regrsa_scheme *scheme);

#endif
