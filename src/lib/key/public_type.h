/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the library needs to know of a type of key's public half. */
#ifndef RR_PUBLIC_TYPE_H
#define RR_PUBLIC_TYPE_H

#include "lib/private/ssh_wire.h"
#include "public_key.h"

#include <openssl/types.h>

/* Each function takes a well-formed key of its type. */
struct rr_public_type {
    /* Checks what core cannot, for want of the library's constants. May be NULL. */
    regrsa_status (*check)(const struct rr_key *sealed);

    /* Fills in key->numbers. */
    void (*decode)(regrsa_public_key *key);

    unsigned int (*bits)(const struct rr_key *sealed);
    size_t (*signature_bytes)(const struct rr_key *sealed);

    /* Gives a key of the library's libcrypto context. */
    regrsa_status (*to_evp_pkey)(EVP_PKEY **converted, const struct rr_key *sealed);

    /* Whether another program's key, of any type, has the same public numbers. */
    bool (*is_same_key)(const EVP_PKEY *other, const regrsa_public_key *key);

    /* The bytes that PKCS#11's CKA_ID is a hash of. */
    const uint8_t *(*identity)(const regrsa_public_key *key, size_t *length);

    /* The key's name in SSH, and the fields that follow it there; the second returns their end. */
    regrsa_status (*ssh_name)(const char **name, const struct rr_key *sealed);
    uint8_t *(*append_ssh_fields)(uint8_t *to, const regrsa_public_key *key);
};

const struct rr_public_type *rr_public_type_of(const struct rr_key *sealed);

#endif
