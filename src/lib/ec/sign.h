/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef RR_EC_SIGN_H
#define RR_EC_SIGN_H

#include "core/ec/key.h"

#include <regrsa.h>

/* Makes the request that signs with a key on a curve, or says why the input's length is wrong. */
regrsa_status rr_ec_signing_request(struct rr_request *request, const struct rr_key *sealed,
                                    uint8_t signature[RR_EC_MAX_SIGNATURE_BYTES],
                                    const uint8_t *input, size_t input_size);

/* Verifies what a signing request gave, with libcrypto and the key's public half. */
regrsa_status rr_ec_verify_result(const struct rr_request *request);

#endif
