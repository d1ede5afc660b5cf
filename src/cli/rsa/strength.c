// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "strength.h"

#include "cli/io/report.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#define FORGEABLE "its signatures prove nothing; ask the signer for a new key"

bool rr_check_rsa_strength(const EVP_PKEY *key, const char *path)
{
    BIGNUM *e = NULL;

    if (EVP_PKEY_get_bits(key) < REGRSA_MIN_BITS)
        return rr_refuse(FORGEABLE, "cannot use \"%s\": its key has %d bits; the least is %d", path,
                         EVP_PKEY_get_bits(key), REGRSA_MIN_BITS);

    const bool is_sound =
        EVP_PKEY_get_bn_param(key, OSSL_PKEY_PARAM_RSA_E, &e) && BN_is_odd(e) && !BN_is_one(e);
    BN_free(e);
    return is_sound ||
           rr_refuse(FORGEABLE, "cannot use \"%s\": its public exponent is 1, or even", path);
}
