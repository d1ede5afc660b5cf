/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The encodings of RFC 8017. Callers have checked the hashes, and that everything fits. */
#ifndef RR_PADDING_H
#define RR_PADDING_H

#include "core/rsa/key.h"
#include "lib/base/crypto.h"

enum {
    RR_PKCS1_OVERHEAD = 11, /* two bytes of header, eight of padding and a separator */
    RR_PSS_OVERHEAD = 2,    /* besides the digest and the salt */
};

struct rr_hashes {
    regrsa_hash message;
    regrsa_hash mgf1;
};

/* The encoding has one bit fewer than the modulus, which may save it a whole byte. */
static inline size_t rr_pss_encoded_bytes(size_t modulus_bits)
{
    return (modulus_bits - 1 + 7) / 8;
}

static inline size_t rr_oaep_overhead(regrsa_hash hash)
{
    return 2 * regrsa_hash_size(hash) + 2;
}

/* XORs MGF1(seed) into `bytes`. */
regrsa_status rr_mgf1_xor(uint8_t *bytes, size_t size, struct rr_bytes seed, regrsa_hash hash);

void rr_pad_pkcs1(uint8_t *block, size_t size, struct rr_bytes prefix, struct rr_bytes data);

/* Fills as many bytes as a modulus of `modulus_bits` has. */
regrsa_status rr_pad_pss(uint8_t *block, size_t modulus_bits, const uint8_t *digest,
                         struct rr_bytes salt, struct rr_hashes hashes);

/*
 * What unpadding found. No branch or address in the functions below depends on the block, on the
 * rejection key, or on these fields. Each moves the message to the start of `block` and clears the
 * rest. They fail only if libcrypto does.
 */
struct rr_unpadded {
    size_t valid; /* all ones or 0 */
    size_t length;
};

regrsa_status rr_unpad_oaep(struct rr_unpadded *found, uint8_t *block, size_t size,
                            struct rr_bytes label, struct rr_hashes hashes);

/* With a rejection key, bad padding is valid too, and holds a message derived from that key. */
regrsa_status rr_unpad_pkcs1(struct rr_unpadded *found, uint8_t *block, size_t size,
                             const uint8_t rejection_key[RR_REJECTION_KEY_BYTES]);

/* Overwrites `premaster` with the block's, if the block holds one with either version. */
void rr_unpad_premaster(uint8_t premaster[REGRSA_PREMASTER_SIZE], const uint8_t *block, size_t size,
                        uint16_t version, uint16_t other_version);

#endif
