/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The public keys that one file holds, and which of them the file stands for. */
#ifndef RR_CLI_KEY_SET_H
#define RR_CLI_KEY_SET_H

#include <openssl/types.h>

#include <stdbool.h>
#include <stddef.h>

enum { RR_KEY_SET_CAPACITY = 64 };

/* Starts as zeros. */
struct rr_key_set {
    struct {
        EVP_PKEY *key;
        X509 *certificate; /* or NULL */
    } members[RR_KEY_SET_CAPACITY];
    size_t count;
    bool has_overflowed;
};

/* Each takes over its argument, and returns false given NULL or a key that cannot be read. */
bool rr_key_set_add(struct rr_key_set *set, EVP_PKEY *key);
bool rr_key_set_add_certificate(struct rr_key_set *set, X509 *certificate);

/* The one key that is not an issuer of another's certificate, for the caller to free; or NULL. */
EVP_PKEY *rr_key_set_choose(const struct rr_key_set *set);

void rr_key_set_free(struct rr_key_set *set);

#endif
