// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* libsodium's sealed boxes. Call these inside rr_confine(). */
#ifndef RR_BOX_H
#define RR_BOX_H

#include <regrsa.h>

enum { RR_BOX_KEY_BYTES = 32, RR_BOX_OVERHEAD_BYTES = 48 };

struct rr_box_keys {
    uint8_t public_key[RR_BOX_KEY_BYTES];
    uint8_t private_key[RR_BOX_KEY_BYTES];
};

regrsa_status rr_box_derive_keys(struct rr_box_keys *keys, const uint8_t seed[RR_BOX_KEY_BYTES]);

/* `box` has RR_BOX_OVERHEAD_BYTES more than `size`. */
regrsa_status rr_box_seal(uint8_t *box, const void *plaintext, size_t size,
                          const uint8_t public_key[RR_BOX_KEY_BYTES]);

/* Gives REGRSA_ERR_ALTERED, and no detail, unless the box was sealed to these keys. */
regrsa_status rr_box_open(void *plaintext, size_t size, const uint8_t *box,
                          const struct rr_box_keys *keys);

#endif
