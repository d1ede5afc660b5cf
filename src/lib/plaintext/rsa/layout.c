// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "layout.h"

#include "core/rsa/request.h"
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/plaintext/der_writer.h"
#include "lib/rsa/padding.h"

#include <openssl/bn.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>

/* libcrypto's names; it has none for the Montgomery constants. */
static const char *const secret_names[RR_SECRET_D + 1] = {
    [RR_SECRET_P] = OSSL_PKEY_PARAM_RSA_FACTOR1,
    [RR_SECRET_Q] = OSSL_PKEY_PARAM_RSA_FACTOR2,
    [RR_SECRET_DP] = OSSL_PKEY_PARAM_RSA_EXPONENT1,
    [RR_SECRET_DQ] = OSSL_PKEY_PARAM_RSA_EXPONENT2,
    [RR_SECRET_QINV] = OSSL_PKEY_PARAM_RSA_COEFFICIENT1,
    [RR_SECRET_D] = OSSL_PKEY_PARAM_RSA_D,
};

struct integers {
    BIGNUM *n;
    BIGNUM *e;
    BIGNUM *secrets[RR_SECRET_D + 1];
};

static size_t secret_offset(const struct rr_rsa_key *key, enum rr_secret secret)
{
    return RR_D_HASH_BYTES + (size_t)secret * key->prime_bytes;
}

static size_t secret_bytes(const struct rr_rsa_key *key, enum rr_secret secret)
{
    return (size_t)key->prime_bytes * (secret == RR_SECRET_D ? 2 : 1);
}

static bool takes(const EVP_PKEY *clear)
{
    return EVP_PKEY_is_a(clear, "RSA") || EVP_PKEY_is_a(clear, "RSA-PSS");
}

/* libcrypto leaves out a hash that is RFC 8017's default. */
static regrsa_status read_pss_hash(uint8_t *field, const EVP_PKEY *clear, const char *parameter)
{
    regrsa_hash hash = REGRSA_HASH_SHA1;
    char name[64];

    if (EVP_PKEY_get_utf8_string_param(clear, parameter, name, sizeof(name), NULL) &&
        (regrsa_hash_from_name(&hash, name) != REGRSA_OK || hash > RR_LAST_PLAIN_HASH))
        return rr_fail(REGRSA_ERR_UNSUPPORTED, "the RSA-PSS key is restricted to the hash %s",
                       name);
    *field = (uint8_t)hash;
    return REGRSA_OK;
}

static regrsa_status read_usage(struct rr_rsa_key *sealed, const EVP_PKEY *clear)
{
    int min_salt;

    if (!EVP_PKEY_is_a(clear, "RSA-PSS"))
        return REGRSA_OK;
    sealed->usage = RR_USAGE_PSS;
    if (!EVP_PKEY_get_int_param(clear, OSSL_PKEY_PARAM_RSA_PSS_SALTLEN, &min_salt))
        return REGRSA_OK;
    sealed->usage = RR_USAGE_PSS_RESTRICTED;
    RR_TRY(read_pss_hash(&sealed->pss_hash, clear, OSSL_PKEY_PARAM_RSA_DIGEST));
    RR_TRY(read_pss_hash(&sealed->pss_mgf1_hash, clear, OSSL_PKEY_PARAM_RSA_MGF1_DIGEST));
    if (min_salt < 0 || (size_t)min_salt + regrsa_hash_size(sealed->pss_hash) + RR_PSS_OVERHEAD >
                            rr_pss_encoded_bytes(sealed->modulus_bits))
        return rr_fail(REGRSA_ERR_FORMAT,
                       "the RSA-PSS key is inconsistent: it demands a salt of %d bytes, which "
                       "cannot fit",
                       min_salt);
    sealed->pss_min_salt_bytes = (uint16_t)min_salt;
    return REGRSA_OK;
}

static bool fetch_integers(struct integers *integers, const EVP_PKEY *clear)
{
    bool ok = EVP_PKEY_get_bn_param(clear, OSSL_PKEY_PARAM_RSA_N, &integers->n) &&
              EVP_PKEY_get_bn_param(clear, OSSL_PKEY_PARAM_RSA_E, &integers->e);

    for (enum rr_secret i = 0; ok && i <= RR_SECRET_D; i++) {
        BIGNUM **secret = &integers->secrets[i];

        *secret = BN_secure_new();
        ok = *secret && (!secret_names[i] || EVP_PKEY_get_bn_param(clear, secret_names[i], secret));
        if (ok)
            BN_set_flags(*secret, BN_FLG_CONSTTIME);
    }
    return ok;
}

static void free_integers(struct integers *integers)
{
    BN_free(integers->n);
    BN_free(integers->e);
    for (enum rr_secret i = 0; i <= RR_SECRET_D; i++)
        BN_clear_free(integers->secrets[i]);
}

static uint16_t size_class(const struct integers *integers)
{
    const int class_step = 64;
    int prime_bytes = 128;

    while (BN_num_bytes(integers->secrets[RR_SECRET_P]) > prime_bytes ||
           BN_num_bytes(integers->secrets[RR_SECRET_Q]) > prime_bytes)
        prime_bytes += class_step;
    return (uint16_t)prime_bytes;
}

static bool compute_montgomery_constants(BIGNUM *const *secrets, int prime_bytes)
{
    BN_CTX *context = BN_CTX_secure_new_ex(rr_crypto_library());
    BIGNUM *r_squared = BN_new();
    const bool ok = context && r_squared && BN_set_bit(r_squared, 16 * prime_bytes) &&
                    BN_mod(secrets[RR_SECRET_RR_P], r_squared, secrets[RR_SECRET_P], context) &&
                    BN_mod(secrets[RR_SECRET_RR_Q], r_squared, secrets[RR_SECRET_Q], context);

    BN_free(r_squared);
    BN_CTX_free(context);
    return ok;
}

/* Writes the integers: the public ones into the key, the others into `secrets`. */
static regrsa_status write_integers(regrsa_public_key *key, uint8_t secrets[RR_MAX_SECRET_BYTES],
                                    const struct integers *integers)
{
    struct rr_rsa_key *sealed = (struct rr_rsa_key *)&key->sealed;
    uint8_t d[RR_MAX_MODULUS_BYTES];

    sealed->prime_bytes = size_class(integers);
    sealed->modulus_bits = (uint16_t)BN_num_bits(integers->n);

    const struct rr_bytes padded_d = {d, rr_key_modulus_bytes(&key->sealed)};
    bool fits =
        sealed->prime_bytes <= RR_MAX_PRIME_BYTES &&
        BN_bn2lebinpad(integers->n, key->content + sizeof(*sealed), 2 * sealed->prime_bytes) > 0 &&
        BN_bn2lebinpad(integers->e, sealed->e, sizeof(sealed->e)) > 0 &&
        BN_bn2binpad(integers->secrets[RR_SECRET_D], d, (int)padded_d.size) > 0;

    if (fits && !compute_montgomery_constants(integers->secrets, sealed->prime_bytes))
        return rr_fail_libcrypto("compute the key's constants");
    for (enum rr_secret i = 0; fits && i <= RR_SECRET_D; i++)
        fits = BN_bn2lebinpad(integers->secrets[i], secrets + secret_offset(sealed, i),
                              (int)secret_bytes(sealed, i)) > 0;
    if (!fits)
        return rr_fail(REGRSA_ERR_LIMIT, "one of the key's integers is too large for its modulus");
    return rr_digest(secrets, REGRSA_HASH_SHA256, &padded_d, 1);
}

static regrsa_status lay_out(regrsa_public_key *key, uint8_t secrets[RR_MAX_SECRET_BYTES],
                             const EVP_PKEY *clear)
{
    struct integers integers = {0};
    const regrsa_status status = fetch_integers(&integers, clear)
                                     ? write_integers(key, secrets, &integers)
                                     : rr_fail_libcrypto("give the key's integers");

    free_integers(&integers);
    RR_TRY(status);
    return read_usage((struct rr_rsa_key *)&key->sealed, clear);
}

static uint8_t *prepend_private_key(uint8_t *end, const struct rr_key *sealed,
                                    const uint8_t *secrets)
{
    static const enum rr_secret last_first[] = {RR_SECRET_QINV, RR_SECRET_DQ, RR_SECRET_DP,
                                                RR_SECRET_Q,    RR_SECRET_P,  RR_SECRET_D};
    const struct rr_rsa_key *rsa = rr_rsa(sealed);
    const uint8_t version = 0;
    uint8_t *start = end;

    for (size_t i = 0; i < sizeof(last_first) / sizeof(*last_first); i++)
        start = rr_prepend_integer(start, secrets + secret_offset(rsa, last_first[i]),
                                   secret_bytes(rsa, last_first[i]));
    start = rr_prepend_integer(start, rsa->e, sizeof(rsa->e));
    start = rr_prepend_integer(start, rr_key_modulus(sealed), rr_key_modulus_bytes(sealed));
    return rr_prepend_header(rr_prepend_integer(start, &version, 1), end, V_ASN1_SEQUENCE);
}

/* The engine checks its result with e. */
static regrsa_status make_trial(struct rr_request *request, uint8_t buffer[RR_MAX_OUTPUT_BYTES],
                                const struct rr_key *sealed)
{
    if (rr_key_validate(sealed, rr_key_bytes(sealed)) != RR_KEY_WELL_FORMED)
        return rr_fail(REGRSA_ERR_FORMAT, "the key's modulus or public exponent is invalid");
    *request = rr_rsa_request(sealed, buffer, buffer, false);
    buffer[0] = 0;
    return rr_random(buffer + 1, request->input_size - 1);
}

const struct rr_private_type rr_rsa_private_type = {
    .takes = takes,
    .lay_out = lay_out,
    .prepend_private_key = prepend_private_key,
    .make_trial = make_trial,
};
