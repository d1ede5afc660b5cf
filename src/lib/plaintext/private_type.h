/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* How a type of key's secrets are laid out, and read back. Call these inside rr_confine(). */
#ifndef RR_PRIVATE_TYPE_H
#define RR_PRIVATE_TYPE_H

#include "core/operation.h"
#include "lib/key/public_key.h"

#include <openssl/types.h>

enum { RR_MAX_SECRET_BYTES = RR_KEY_MAX_BYTES };

struct rr_private_type {
    bool (*takes)(const EVP_PKEY *clear);

    /* Writes the type's fields and the public half into a key of zeros, and the secrets beside it.
     */
    regrsa_status (*lay_out)(regrsa_public_key *key, uint8_t secrets[RR_MAX_SECRET_BYTES],
                             const EVP_PKEY *clear);

    /* Writes the content of PKCS#8's privateKey so that it ends at `end`, and returns its start. */
    uint8_t *(*prepend_private_key)(uint8_t *end, const struct rr_key *sealed,
                                    const uint8_t *secrets);

    /* Makes a request, in `buffer`, whose success shows that the sealed key works. */
    regrsa_status (*make_trial)(struct rr_request *request, uint8_t buffer[RR_MAX_OUTPUT_BYTES],
                                const struct rr_key *sealed);

    /* Verifies that request's result. NULL if the engine has done so with the public half. */
    regrsa_status (*verify_trial)(const struct rr_request *request);
};

const struct rr_private_type *rr_private_type_of(const struct rr_key *sealed);

/* Fills in all of a key but its vault, its salt, its ciphertext and its tag. */
regrsa_status rr_lay_out(regrsa_public_key *key, uint8_t secrets[RR_MAX_SECRET_BYTES],
                         const EVP_PKEY *clear);

#endif
