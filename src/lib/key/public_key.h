/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A sealed key's file, and its public half. */
#ifndef RR_PUBLIC_KEY_H
#define RR_PUBLIC_KEY_H

#include "core/step.h"

#include <regrsa.h>

struct regrsa_public_key {
    union {
        struct rr_key sealed; /* well-formed */
        uint8_t content[RR_KEY_MAX_BYTES];
    };
    uint8_t
        numbers[RR_MAX_OPERAND_BYTES + 32]; /* as the API hands them out; the type's to arrange */
};

regrsa_status rr_public_key_parse(regrsa_public_key *key, const uint8_t *text, size_t size);

/* Takes only the bytes inside the armour, and fills in only `sealed`. */
regrsa_status rr_public_key_copy_content(regrsa_public_key *key, const uint8_t *content,
                                         size_t size);

/* Encodes a SubjectPublicKeyInfo. */
regrsa_status rr_encode_key_info(const regrsa_public_key *key, uint8_t der[REGRSA_MAX_ENCODED_SIZE],
                                 size_t *size);

#endif
