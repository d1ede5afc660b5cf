// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "layout.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/ec/public_key.h"
#include "lib/ec/sign.h"
#include "lib/plaintext/der_writer.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

enum { SEED_AT = SHA512_DIGEST_LENGTH, SEED_BYTES = 32 };

static uint8_t *prepend_octets(uint8_t *end, const uint8_t *bytes, size_t size)
{
    return memcpy(end - size, bytes, size);
}

static regrsa_status make_trial(struct rr_request *request, uint8_t buffer[RR_MAX_OUTPUT_BYTES],
                                const struct rr_key *sealed)
{
    uint8_t *input = buffer + RR_EC_MAX_SIGNATURE_BYTES;

    RR_TRY(rr_random(input, RR_SHA256_BYTES));
    return rr_ec_signing_request(request, sealed, buffer, input, RR_SHA256_BYTES);
}

/* ---- ECDSA ----------------------------------------------------------------------------------- */

static bool is_on_curve(const EVP_PKEY *clear, const char *wanted)
{
    char name[64];

    return EVP_PKEY_is_a(clear, "EC") && EVP_PKEY_get_group_name(clear, name, sizeof(name), NULL) &&
           strcmp(name, wanted) == 0;
}

static bool takes_p256(const EVP_PKEY *clear)
{
    return is_on_curve(clear, SN_X9_62_prime256v1);
}

static bool takes_p384(const EVP_PKEY *clear)
{
    return is_on_curve(clear, SN_secp384r1);
}

/* An OSSL_PARAM is little-endian here, as a sealed key is, and libcrypto fills all of it. */
static regrsa_status lay_out_ecdsa(regrsa_public_key *key, uint8_t secrets[RR_MAX_SECRET_BYTES],
                                   const EVP_PKEY *clear)
{
    const size_t width = rr_curve_of(&key->sealed)->number_bytes;
    uint8_t *point = key->content + sizeof(key->sealed);
    OSSL_PARAM numbers[] = {
        OSSL_PARAM_construct_BN(OSSL_PKEY_PARAM_EC_PUB_X, point, width),
        OSSL_PARAM_construct_BN(OSSL_PKEY_PARAM_EC_PUB_Y, point + width, width),
        OSSL_PARAM_construct_BN(OSSL_PKEY_PARAM_PRIV_KEY, secrets, width),
        OSSL_PARAM_END,
    };
    bool is_whole = EVP_PKEY_get_params(clear, numbers);

    for (const OSSL_PARAM *number = numbers; number->key; number++)
        is_whole &= number->return_size == width;
    return is_whole ? REGRSA_OK : rr_fail_libcrypto("give the key's numbers");
}

/* RFC 5915's ECPrivateKey, without the curve, which PKCS#8 names outside it. */
static uint8_t *prepend_ecdsa_key(uint8_t *end, const struct rr_key *sealed, const uint8_t *secrets)
{
    enum { PUBLIC_KEY_TAG = V_ASN1_CONTEXT_SPECIFIC | V_ASN1_CONSTRUCTED | 1 };
    const size_t width = rr_curve_of(sealed)->number_bytes;
    const uint8_t version = 1;
    uint8_t point[RR_EC_MAX_POINT_BYTES];
    uint8_t *start = prepend_octets(end, point, rr_ec_encode_point(point, sealed));

    *--start = 0; /* unused bits */
    start = rr_prepend_header(rr_prepend_header(start, end, V_ASN1_BIT_STRING), end, 0);
    *start = PUBLIC_KEY_TAG;
    rr_copy_reversed(start - width, secrets, width);
    start = rr_prepend_header(start - width, start, V_ASN1_OCTET_STRING);
    return rr_prepend_header(rr_prepend_integer(start, &version, 1), end, V_ASN1_SEQUENCE);
}

const struct rr_private_type rr_p256_private_type = {
    .takes = takes_p256,
    .lay_out = lay_out_ecdsa,
    .prepend_private_key = prepend_ecdsa_key,
    .make_trial = make_trial,
    .verify_trial = rr_ec_verify_result,
};

const struct rr_private_type rr_p384_private_type = {
    .takes = takes_p384,
    .lay_out = lay_out_ecdsa,
    .prepend_private_key = prepend_ecdsa_key,
    .make_trial = make_trial,
    .verify_trial = rr_ec_verify_result,
};

/* ---- Ed25519 --------------------------------------------------------------------------------- */

static bool takes_ed25519(const EVP_PKEY *clear)
{
    return EVP_PKEY_is_a(clear, "ED25519");
}

static regrsa_status lay_out_ed25519(regrsa_public_key *key, uint8_t secrets[RR_MAX_SECRET_BYTES],
                                     const EVP_PKEY *clear)
{
    const struct rr_bytes seed = {secrets + SEED_AT, SEED_BYTES};

    /* Not EVP_PKEY_get_raw_private_key(), which frees a copy of the seed without wiping it. */
    if (!EVP_PKEY_get_octet_string_param(clear, OSSL_PKEY_PARAM_PRIV_KEY, secrets + SEED_AT,
                                         SEED_BYTES, NULL) ||
        !EVP_PKEY_get_octet_string_param(clear, OSSL_PKEY_PARAM_PUB_KEY,
                                         key->content + sizeof(key->sealed),
                                         rr_curve_of(&key->sealed)->public_bytes, NULL))
        return rr_fail_libcrypto("give the key's bytes");
    return rr_digest(secrets, REGRSA_HASH_SHA512, &seed, 1);
}

/* RFC 8410's CurvePrivateKey. */
static uint8_t *prepend_seed(uint8_t *end, const struct rr_key *sealed, const uint8_t *secrets)
{
    (void)sealed;
    return rr_prepend_header(prepend_octets(end, secrets + SEED_AT, SEED_BYTES), end,
                             V_ASN1_OCTET_STRING);
}

const struct rr_private_type rr_ed25519_private_type = {
    .takes = takes_ed25519,
    .lay_out = lay_out_ed25519,
    .prepend_private_key = prepend_seed,
    .make_trial = make_trial,
    .verify_trial = rr_ec_verify_result,
};
