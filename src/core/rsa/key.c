// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "key.h"

#include "../engine.h"
#include "request.h"

static_assert(RR_RSA_KEY_BYTES(RR_MAX_PRIME_BYTES) <= RR_KEY_MAX_BYTES, "the largest key fits");

static size_t bit_length(const uint8_t *little_endian, size_t size)
{
    size_t bits = 8 * size;

    while (bits > 0 && !(little_endian[(bits - 1) / 8] >> ((bits - 1) % 8) & 1))
        bits--;
    return bits;
}

size_t rr_key_exponent_bits(const struct rr_key *key)
{
    return bit_length(rr_rsa(key)->e, RR_EXPONENT_BYTES);
}

static bool public_key_is_valid(const struct rr_key *key)
{
    const struct rr_rsa_key *rsa = rr_rsa(key);
    const uint8_t *n = rr_key_modulus(key);

    return rsa->modulus_bits >= RR_MIN_MODULUS_BITS &&
           rsa->modulus_bits == bit_length(n, 2 * (size_t)rsa->prime_bytes) && (n[0] & 1) &&
           (rsa->e[0] & 1) && rr_key_exponent_bits(key) > 1;
}

static bool usage_is_valid(const struct rr_rsa_key *rsa)
{
    if (rsa->usage == RR_USAGE_PSS_RESTRICTED)
        return rsa->pss_hash && rsa->pss_mgf1_hash;
    return rsa->usage < RR_USAGE_PSS_RESTRICTED && !rsa->pss_hash && !rsa->pss_mgf1_hash &&
           !rsa->pss_min_salt_bytes;
}

static enum rr_key_defect validate(const struct rr_key *key, size_t size)
{
    const struct rr_rsa_key *rsa = rr_rsa(key);

    if (size < sizeof(*rsa))
        return RR_KEY_BAD_LENGTH;
    if (rsa->prime_bytes != 128 && rsa->prime_bytes != 192 && rsa->prime_bytes != 256)
        return RR_KEY_BAD_FIELD;
    if (size != RR_RSA_KEY_BYTES(rsa->prime_bytes))
        return RR_KEY_BAD_LENGTH;
    if (rsa->reserved0 || bit_length(rsa->reserved1, sizeof(rsa->reserved1)))
        return RR_KEY_BAD_FIELD;
    if (!public_key_is_valid(key) || !usage_is_valid(rsa))
        return RR_KEY_BAD_FIELD;
    return RR_KEY_WELL_FORMED;
}

static size_t public_bytes(const struct rr_key *key)
{
    return RR_RSA_PUBLIC_BYTES(rr_rsa(key)->prime_bytes);
}

static size_t secret_bytes(const struct rr_key *key)
{
    return RR_RSA_SECRET_BYTES(rr_rsa(key)->prime_bytes);
}

const struct rr_key_type rr_rsa_key_type = {
    .version = RR_KEY_VERSION,
    .validate = validate,
    .public_bytes = public_bytes,
    .secret_bytes = secret_bytes,
    .work_bytes = sizeof(struct rr_work),
    .engines = rr_engines,
    .check_request = rr_rsa_check_request,
    .write_input = rr_rsa_write_input,
    .read_output = rr_rsa_read_output,
};
