/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The curves' operations, as struct rr_key_type takes them. asm/ec/layout.inc mirrors this header.
 */
#ifndef RR_EC_REQUEST_H
#define RR_EC_REQUEST_H

#include "key.h"

enum {
    RR_ECDSA_MAX_DIGEST_BYTES = 512,
    RR_ED25519_MAX_MESSAGE_BYTES = 16 << 20,
    RR_ED25519_STEP_BYTES = 8192,    /* how much a step hashes */
    RR_ED25519_AT_ONCE_BYTES = 4096, /* a message of up to this size takes one step in all */
    RR_ED25519_SLOTS = 10,
};

/* What rr_work.input holds for RR_ED25519_SIGN. */
struct rr_ed25519_input {
    uint8_t tail[RR_BLOCK_BYTES]; /* what follows the last whole 16 bytes, with SHA-512's 0x80 */
    uint64_t size;
    const uint8_t *address;
};

/* These lie at the start of rr_work.slots, and their twins RR_TWINNED_BYTES further on. */
struct rr_ed25519_slot {
    uint8_t tag[RR_BLOCK_BYTES];
    uint8_t checksum[RR_BLOCK_BYTES];
    uint8_t value[64];
};

enum rr_status rr_ec_check_request(const struct rr_request *request);
void rr_ec_write_input(struct rr_work *work, const struct rr_request *request);
bool rr_ec_read_output(const struct rr_work *work, const struct rr_request *request);

#endif
