/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "numbers.h"

#include <openssl/asn1t.h>
#include <openssl/core_names.h>
#include <openssl/param_build.h>

/* A CBIGNUM is wiped when it is freed, and computed with in constant time. */
/* clang-format off */
ASN1_SEQUENCE(rr_rsa_numbers) = {
    ASN1_EMBED(rr_rsa_numbers, version, INT32),
    ASN1_SIMPLE(rr_rsa_numbers, n, BIGNUM),
    ASN1_SIMPLE(rr_rsa_numbers, e, BIGNUM),
    ASN1_SIMPLE(rr_rsa_numbers, d, CBIGNUM),
    ASN1_SIMPLE(rr_rsa_numbers, p, CBIGNUM),
    ASN1_SIMPLE(rr_rsa_numbers, q, CBIGNUM),
    ASN1_SIMPLE(rr_rsa_numbers, dp, CBIGNUM),
    ASN1_SIMPLE(rr_rsa_numbers, dq, CBIGNUM),
    ASN1_SIMPLE(rr_rsa_numbers, qinv, CBIGNUM),
    ASN1_SEQUENCE_OF_OPT(rr_rsa_numbers, other_primes, ASN1_ANY),
} static_ASN1_SEQUENCE_END(rr_rsa_numbers)

rr_rsa_numbers *rr_numbers_new(void)
/* clang-format on */
{
    return (rr_rsa_numbers *)ASN1_item_new(ASN1_ITEM_rptr(rr_rsa_numbers));
}

rr_rsa_numbers *rr_numbers_parse(const uint8_t *der, size_t size)
{
    return (rr_rsa_numbers *)ASN1_item_d2i(NULL, &der, (long)size, ASN1_ITEM_rptr(rr_rsa_numbers));
}

void rr_numbers_free(rr_rsa_numbers *numbers)
{
    ASN1_item_free((ASN1_VALUE *)numbers, ASN1_ITEM_rptr(rr_rsa_numbers));
}

static bool reduce_exponent(BIGNUM *reduced, const BIGNUM *d, const BIGNUM *prime, BN_CTX *pool)
{
    BIGNUM *order = BN_CTX_get(pool);

    if (!order)
        return false;
    BN_set_flags(order, BN_FLG_CONSTTIME);
    return BN_sub(order, prime, BN_value_one()) && BN_mod(reduced, d, order, pool);
}

static bool derive_exponents(rr_rsa_numbers *numbers, BN_CTX *pool)
{
    if (!BN_is_zero(numbers->dp) || !BN_is_zero(numbers->dq))
        return true;
    return reduce_exponent(numbers->dp, numbers->d, numbers->p, pool) &&
           reduce_exponent(numbers->dq, numbers->d, numbers->q, pool);
}

void rr_numbers_complete(rr_rsa_numbers *numbers)
{
    BN_CTX *pool = BN_CTX_secure_new();

    if (!pool)
        return;
    BN_CTX_start(pool);
    if (derive_exponents(numbers, pool) && BN_is_zero(numbers->qinv))
        BN_mod_inverse(numbers->qinv, numbers->q, numbers->p, pool);
    BN_CTX_end(pool);
    BN_CTX_free(pool);
}

static bool push_numbers(OSSL_PARAM_BLD *list, const rr_rsa_numbers *numbers)
{
    return OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_N, numbers->n) &&
           OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_E, numbers->e) &&
           OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_D, numbers->d) &&
           OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_FACTOR1, numbers->p) &&
           OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_FACTOR2, numbers->q) &&
           OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_EXPONENT1, numbers->dp) &&
           OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_EXPONENT2, numbers->dq) &&
           OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_COEFFICIENT1, numbers->qinv);
}

static bool push_limits(OSSL_PARAM_BLD *list, const struct rr_pss_limits *pss)
{
    if (pss->hash_nid == NID_undef)
        return true;
    return OSSL_PARAM_BLD_push_utf8_string(list, OSSL_PKEY_PARAM_RSA_DIGEST,
                                           OBJ_nid2sn(pss->hash_nid), 0) &&
           OSSL_PARAM_BLD_push_utf8_string(list, OSSL_PKEY_PARAM_RSA_MGF1_DIGEST,
                                           OBJ_nid2sn(pss->mgf1_hash_nid), 0) &&
           OSSL_PARAM_BLD_push_int(list, OSSL_PKEY_PARAM_RSA_PSS_SALTLEN, pss->min_salt_bytes);
}

regrsa_status rr_numbers_to_key(EVP_PKEY **key, OSSL_LIB_CTX *context,
                                const struct rr_reader *reader)
{
    EVP_PKEY_CTX *maker =
        EVP_PKEY_CTX_new_from_name(context, reader->is_pss ? "RSA-PSS" : "RSA", NULL);
    OSSL_PARAM_BLD *list = OSSL_PARAM_BLD_new();
    OSSL_PARAM *params = NULL;

    if (list && push_numbers(list, reader->numbers) && push_limits(list, &reader->pss))
        params = OSSL_PARAM_BLD_to_param(list);
    bool made = maker && params && EVP_PKEY_fromdata_init(maker) > 0 &&
                EVP_PKEY_fromdata(maker, key, EVP_PKEY_KEYPAIR, params) > 0;

    OSSL_PARAM_free(params); /* wipes what came from a CBIGNUM */
    OSSL_PARAM_BLD_free(list);
    EVP_PKEY_CTX_free(maker);
    return made ? REGRSA_OK : rr_fail_libcrypto("build the key");
}
