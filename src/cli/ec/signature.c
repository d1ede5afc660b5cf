// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "signature.h"

#include <openssl/evp.h>

#include <string.h>

regrsa_status rr_curve_sign(const regrsa_key *key, struct rr_signature *signature,
                            const uint8_t *input, size_t input_size)
{
    if (regrsa_public_key_type(regrsa_key_public(key)) != REGRSA_KEY_ED25519)
        return regrsa_sign_ecdsa(key, signature->bytes, sizeof signature->bytes, &signature->size,
                                 input, input_size);
    signature->size = REGRSA_ED25519_SIGNATURE_SIZE;
    return regrsa_sign_ed25519(key, signature->bytes, sizeof signature->bytes, input, input_size);
}

bool rr_curve_verifies(EVP_PKEY *key, const uint8_t *signature, size_t signature_size,
                       const uint8_t *input, size_t input_size)
{
    bool valid;

    if (EVP_PKEY_is_a(key, "EC")) {
        EVP_PKEY_CTX *verifier = EVP_PKEY_CTX_new(key, NULL);

        valid = verifier && EVP_PKEY_verify_init(verifier) > 0 &&
                EVP_PKEY_verify(verifier, signature, signature_size, input, input_size) == 1;
        EVP_PKEY_CTX_free(verifier);
    } else {
        EVP_MD_CTX *verifier = EVP_MD_CTX_new();

        valid = verifier && EVP_DigestVerifyInit(verifier, NULL, NULL, NULL, key) > 0 &&
                EVP_DigestVerify(verifier, signature, signature_size, input, input_size) == 1;
        EVP_MD_CTX_free(verifier);
    }
    return valid;
}

regrsa_key_type rr_curve_type_of(const EVP_PKEY *key)
{
    char curve[64] = "";

    if (EVP_PKEY_is_a(key, "ED25519"))
        return REGRSA_KEY_ED25519;
    if (EVP_PKEY_is_a(key, "EC"))
        EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL);
    if (strcmp(curve, SN_X9_62_prime256v1) == 0)
        return REGRSA_KEY_P256;
    return strcmp(curve, SN_secp384r1) == 0 ? REGRSA_KEY_P384 : REGRSA_KEY_RSA;
}
