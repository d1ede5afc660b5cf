// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* RSA's mechanisms, and the attributes of its keys. */
#include "rsa.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>

#define SIGNS (CKF_SIGN | CKF_VERIFY)
#define ENCRYPTS (CKF_ENCRYPT | CKF_DECRYPT)
#define WRAPS (CKF_WRAP | CKF_UNWRAP)

/* One that hashes comes first: pkcs11-tool tries C_SignUpdate with the first. */
static const struct rr_mechanism mechanisms[] = {
    {CKM_SHA256_RSA_PKCS, SIGNS, REGRSA_HASH_SHA256, REGRSA_PADDING_PKCS1},
    {CKM_SHA256_RSA_PKCS_PSS, SIGNS, REGRSA_HASH_SHA256, REGRSA_PADDING_PSS},
    {CKM_SHA384_RSA_PKCS, SIGNS, REGRSA_HASH_SHA384, REGRSA_PADDING_PKCS1},
    {CKM_SHA384_RSA_PKCS_PSS, SIGNS, REGRSA_HASH_SHA384, REGRSA_PADDING_PSS},
    {CKM_SHA512_RSA_PKCS, SIGNS, REGRSA_HASH_SHA512, REGRSA_PADDING_PKCS1},
    {CKM_SHA512_RSA_PKCS_PSS, SIGNS, REGRSA_HASH_SHA512, REGRSA_PADDING_PSS},
    {CKM_SHA224_RSA_PKCS, SIGNS, REGRSA_HASH_SHA224, REGRSA_PADDING_PKCS1},
    {CKM_SHA224_RSA_PKCS_PSS, SIGNS, REGRSA_HASH_SHA224, REGRSA_PADDING_PSS},
    {CKM_SHA1_RSA_PKCS, SIGNS, REGRSA_HASH_SHA1, REGRSA_PADDING_PKCS1},
    {CKM_SHA1_RSA_PKCS_PSS, SIGNS, REGRSA_HASH_SHA1, REGRSA_PADDING_PSS},
    {CKM_RSA_PKCS, SIGNS | ENCRYPTS | WRAPS, 0, REGRSA_PADDING_PKCS1},
    {CKM_RSA_PKCS_PSS, SIGNS, 0, REGRSA_PADDING_PSS},
    {CKM_RSA_PKCS_OAEP, ENCRYPTS | WRAPS, 0, REGRSA_PADDING_OAEP},
    {CKM_RSA_X_509, SIGNS | ENCRYPTS, 0, REGRSA_PADDING_NONE},
};

static bool allows(const regrsa_public_key *key, const struct rr_mechanism *mechanism)
{
    regrsa_hash only_hash = 0;

    if (regrsa_public_key_usage(key, &only_hash, NULL, NULL) == REGRSA_USAGE_ANY)
        return true;
    return mechanism->padding == REGRSA_PADDING_PSS &&
           (!only_hash || !mechanism->hash || mechanism->hash == only_hash);
}

static CK_RV attribute(struct rr_value *value, const regrsa_public_key *key, CK_OBJECT_CLASS class,
                       CK_ATTRIBUTE_TYPE type)
{
    switch (type) {
    case CKA_MODULUS_BITS:
        return rr_value_number(value, regrsa_public_key_bits(key));
    case CKA_MODULUS:
        value->bytes.data = regrsa_public_key_modulus(key, &value->bytes.size);
        return CKR_OK;
    case CKA_PUBLIC_EXPONENT:
        value->bytes.data = regrsa_public_key_exponent(key, &value->bytes.size);
        return CKR_OK;
    case CKA_PRIVATE_EXPONENT:
    case CKA_PRIME_1:
    case CKA_PRIME_2:
    case CKA_EXPONENT_1:
    case CKA_EXPONENT_2:
    case CKA_COEFFICIENT:
        return class == CKO_PRIVATE_KEY ? CKR_ATTRIBUTE_SENSITIVE : CKR_ATTRIBUTE_TYPE_INVALID;
    default:
        return CKR_ATTRIBUTE_TYPE_INVALID;
    }
}

static BIGNUM *to_number(struct rr_bytes bytes)
{
    return bytes.size > 2 * REGRSA_MAX_KEY_SIZE ? NULL
                                                : BN_bin2bn(bytes.data, (int)bytes.size, NULL);
}

static EVP_PKEY *import_public(const struct rr_bytes parts[2])
{
    BIGNUM *n = to_number(parts[0]);
    BIGNUM *e = to_number(parts[1]);
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(rr_libctx(), "RSA", NULL);
    OSSL_PARAM *numbers = NULL;
    EVP_PKEY *key = NULL;

    if (n && e && BN_is_odd(n) && BN_is_odd(e) && !BN_is_one(e) && BN_cmp(e, n) < 0 && builder &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, n) &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, e))
        numbers = OSSL_PARAM_BLD_to_param(builder);
    if (numbers && context && EVP_PKEY_fromdata_init(context) > 0)
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, numbers);
    OSSL_PARAM_free(numbers);
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_BLD_free(builder);
    BN_free(e);
    BN_free(n);
    return key;
}

const struct rr_token_key_type rr_rsa_token_key_type = {
    .type = CKK_RSA,
    .min_bits = REGRSA_MIN_BITS,
    .max_bits = REGRSA_MAX_BITS,
    .mechanisms = mechanisms,
    .mechanism_count = RR_COUNT(mechanisms),
    .allows = allows,
    .attribute = attribute,
    .public_parts = {CKA_MODULUS, CKA_PUBLIC_EXPONENT},
    .bits_attribute = CKA_MODULUS_BITS,
    .import_public = import_public,
    .begin = rr_rsa_begin,
    .sign = rr_rsa_sign,
    .decrypt = rr_rsa_decrypt,
    .verify = rr_rsa_verify,
    .encrypt = rr_rsa_encrypt,
};
