/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* RSA's two operations, as struct rr_key_type takes them. */
#ifndef RR_RSA_REQUEST_H
#define RR_RSA_REQUEST_H

#include "key.h"

enum rr_status rr_rsa_check_request(const struct rr_request *request);
void rr_rsa_write_input(struct rr_work *work, const struct rr_request *request);
bool rr_rsa_read_output(const struct rr_work *work, const struct rr_request *request);

/* The request that sets output = input^d mod n, with buffers of the lengths that it takes. */
static inline struct rr_request rr_rsa_request(const struct rr_key *key, uint8_t *output,
                                               const uint8_t *input, bool with_rejection_key)
{
    struct rr_request request;

    request.key = key;
    request.operation = with_rejection_key ? RR_RSA_PRIVATE_WITH_REJECTION_KEY : RR_RSA_PRIVATE;
    request.input = input;
    request.input_size = rr_key_modulus_bytes(key);
    request.output = output;
    request.output_size = request.input_size + (with_rejection_key ? RR_REJECTION_KEY_BYTES : 0);
    return request;
}

#endif
