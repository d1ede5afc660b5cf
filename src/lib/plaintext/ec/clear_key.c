// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "clear_key.h"

#include "lib/ec/public_key.h"
#include "lib/plaintext/keyfile/refusals.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>

#include <stdio.h>

#define INCONSISTENT "its key is inconsistent: "

static regrsa_status refuse_curve(int curve)
{
    const char *nist_name = EC_curve_nid2nist(curve);
    char name[80];

    (void)snprintf(name, sizeof(name), RR_ON_THE_CURVE "%s",
                   nist_name ? nist_name : OBJ_nid2sn(curve));
    return rr_refuse_algorithm(name);
}

static size_t compute_point(uint8_t encoded[RR_EC_MAX_POINT_BYTES], const EC_GROUP *group,
                            const BIGNUM *d)
{
    BN_CTX *pool = BN_CTX_secure_new();
    EC_POINT *point = EC_POINT_new(group);
    const size_t size = pool && point && EC_POINT_mul(group, point, d, NULL, NULL, pool)
                            ? EC_POINT_point2oct(group, point, POINT_CONVERSION_UNCOMPRESSED,
                                                 encoded, RR_EC_MAX_POINT_BYTES, pool)
                            : 0;

    EC_POINT_clear_free(point);
    BN_CTX_free(pool);
    return size;
}

static regrsa_status build_key(EVP_PKEY **key, const EC_GROUP *group, const BIGNUM *d)
{
    uint8_t point[RR_EC_MAX_POINT_BYTES], scalar[RR_EC_MAX_NUMBER_BYTES];

    if (BN_is_zero(d) || BN_cmp(d, EC_GROUP_get0_order(group)) >= 0)
        return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE,
                            INCONSISTENT "the private number is 0, or not below the curve's order");

    const size_t point_size = compute_point(point, group, d);
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME,
                                         (char *)OBJ_nid2sn(EC_GROUP_get_curve_name(group)), 0),
        OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, point, point_size),
        OSSL_PARAM_construct_BN(OSSL_PKEY_PARAM_PRIV_KEY, scalar, sizeof(scalar)),
        OSSL_PARAM_END,
    };
    EVP_PKEY_CTX *maker = EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL);
    const bool made = maker && point_size > 0 && BN_bn2nativepad(d, scalar, sizeof(scalar)) > 0 &&
                      EVP_PKEY_fromdata_init(maker) > 0 &&
                      EVP_PKEY_fromdata(maker, key, EVP_PKEY_KEYPAIR, parameters) > 0;

    EVP_PKEY_CTX_free(maker);
    return made ? REGRSA_OK : rr_fail_libcrypto("build the key");
}

regrsa_status rr_ecdsa_from_scalar(EVP_PKEY **key, int curve, struct rr_bytes scalar)
{
    if (curve != NID_X9_62_prime256v1 && curve != NID_secp384r1)
        return refuse_curve(curve);

    EC_GROUP *group = EC_GROUP_new_by_curve_name(curve);
    BIGNUM *d = BN_secure_new();
    if (d)
        BN_set_flags(d, BN_FLG_CONSTTIME);

    const regrsa_status status = group && d && BN_bin2bn(scalar.data, (int)scalar.size, d)
                                     ? build_key(key, group, d)
                                     : rr_fail_memory();
    BN_clear_free(d);
    EC_GROUP_free(group);
    return status;
}

regrsa_status rr_ed25519_from_seed(EVP_PKEY **key, struct rr_bytes seed)
{
    *key = EVP_PKEY_new_raw_private_key_ex(NULL, "ED25519", NULL, seed.data, seed.size);
    return *key ? REGRSA_OK : rr_refuse_damaged("Ed25519");
}

/* The compressed and the hybrid form each give the lowest bit of y in their first byte. */
static bool is_other_form(struct rr_bytes given, const uint8_t *uncompressed, size_t size)
{
    const uint8_t *bytes = given.data;
    const int form = given.size == size ? POINT_CONVERSION_HYBRID : POINT_CONVERSION_COMPRESSED;

    return (given.size == size || given.size == 1 + size / 2) &&
           bytes[0] == (form | (uncompressed[size - 1] & 1)) &&
           memcmp(bytes + 1, uncompressed + 1, given.size - 1) == 0;
}

regrsa_status rr_check_point(const EVP_PKEY *key, struct rr_bytes point)
{
    uint8_t computed[RR_EC_MAX_POINT_BYTES];
    size_t size = 0;

    if (!EVP_PKEY_get_octet_string_param(key, OSSL_PKEY_PARAM_PUB_KEY, computed, sizeof(computed),
                                         &size))
        return rr_fail_libcrypto("give the key's point");
    if ((point.size == size && memcmp(point.data, computed, size) == 0) ||
        (EVP_PKEY_is_a(key, "EC") && is_other_form(point, computed, size)))
        return REGRSA_OK;
    return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE,
                        INCONSISTENT "the public half does not belong to the private half");
}
