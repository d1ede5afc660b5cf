// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The key managers for RSA and RSA-PSS. */
#include "provider/keymgmt.h"

#include <openssl/bn.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>

#define PUBLIC_PARAMS                                                                              \
    OSSL_PARAM_BN(OSSL_PKEY_PARAM_RSA_N, NULL, 0), OSSL_PARAM_BN(OSSL_PKEY_PARAM_RSA_E, NULL, 0),  \
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_RSA_DIGEST, NULL, 0),                               \
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_RSA_MGF1_DIGEST, NULL, 0),                          \
        OSSL_PARAM_int(OSSL_PKEY_PARAM_RSA_PSS_SALTLEN, NULL)

static bool push_restrictions(OSSL_PARAM_BLD *builder, const regrsa_public_key *public_key)
{
    regrsa_hash hash;
    regrsa_hash mgf1_hash;
    size_t min_salt_len;

    if (regrsa_public_key_usage(public_key, &hash, &mgf1_hash, &min_salt_len) !=
        REGRSA_USAGE_PSS_RESTRICTED)
        return true;
    return OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_RSA_DIGEST,
                                           regrsa_hash_name(hash), 0) &&
           OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_RSA_MGF1_DIGEST,
                                           regrsa_hash_name(mgf1_hash), 0) &&
           OSSL_PARAM_BLD_push_int(builder, OSSL_PKEY_PARAM_RSA_PSS_SALTLEN, (int)min_salt_len);
}

static bool set_public(struct rr_pkey *key, const regrsa_public_key *public_key)
{
    size_t n_len;
    size_t e_len;
    const uint8_t *n_bytes = regrsa_public_key_modulus(public_key, &n_len);
    const uint8_t *e_bytes = regrsa_public_key_exponent(public_key, &e_len);
    BIGNUM *n = BN_bin2bn(n_bytes, (int)n_len, NULL);
    BIGNUM *e = BN_bin2bn(e_bytes, (int)e_len, NULL);
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    OSSL_PARAM *params = NULL;

    if (n && e && builder && OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, n) &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, e) &&
        push_restrictions(builder, public_key))
        params = OSSL_PARAM_BLD_to_param(builder);

    const bool made = params && rr_pkey_set_params(key, params);
    OSSL_PARAM_free(params);
    OSSL_PARAM_BLD_free(builder);
    BN_free(e);
    BN_free(n);
    return made;
}

#define RSA_TYPE(type_name)                                                                        \
    {                                                                                              \
        .name = (type_name), .ours = RR_OURS, .theirs = "provider!=regrsa",                        \
        .private_param = OSSL_PKEY_PARAM_RSA_D, .signature = RR_OPERATION_NAME,                    \
        .cipher = RR_OPERATION_NAME, .signs_digests = true, .set_public = set_public,              \
    }

const struct rr_pkey_type rr_pkey_rsa = RSA_TYPE("RSA");
const struct rr_pkey_type rr_pkey_rsa_pss = RSA_TYPE("RSA-PSS");

RR_DEFINE_KEYMGMT(rsa, PUBLIC_PARAMS);
RR_DEFINE_KEYMGMT(rsa_pss, PUBLIC_PARAMS);
