// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Signing, through the library, and verifying, through libcrypto. ECDSA's signature is r and s. */
#include "ec.h"

#include <openssl/ec.h>
#include <openssl/evp.h>

/* A parameter of CKM_EDDSA would ask for Ed25519ph or Ed25519ctx. */
CK_RV rr_curve_begin(struct rr_operation *operation, const CK_MECHANISM *request,
                     const regrsa_public_key *sealed)
{
    const bool is_ecdsa = request->mechanism != CKM_EDDSA;

    (void)sealed;
    operation->min_input_len = is_ecdsa;
    operation->max_input_len =
        is_ecdsa ? REGRSA_ECDSA_MAX_DIGEST_SIZE : REGRSA_ED25519_MAX_MESSAGE_SIZE;
    operation->output_len = 2 * (size_t)(operation->key_bits / 8);
    return request->ulParameterLen ? CKR_MECHANISM_PARAM_INVALID : CKR_OK;
}

regrsa_status rr_ecdsa_sign(const struct rr_operation *operation, const regrsa_key *key,
                            uint8_t *out, struct rr_bytes in)
{
    size_t length;

    return regrsa_sign_ecdsa_raw(key, out, operation->output_len, &length, in.data, in.size);
}

regrsa_status rr_ed25519_sign(const struct rr_operation *operation, const regrsa_key *key,
                              uint8_t *out, struct rr_bytes in)
{
    return regrsa_sign_ed25519(key, out, operation->output_len, in.data, in.size);
}

/* Returns the length, or at most 0 if memory runs out. */
static int encode_pair(uint8_t **der, struct rr_bytes signature)
{
    const int half = (int)signature.size / 2;
    ECDSA_SIG *pair = ECDSA_SIG_new();
    BIGNUM *r = BN_bin2bn(signature.data, half, NULL);
    BIGNUM *s = BN_bin2bn((const uint8_t *)signature.data + half, half, NULL);
    int size = 0;

    if (pair && ECDSA_SIG_set0(pair, r, s)) {
        size = i2d_ECDSA_SIG(pair, der);
    } else {
        BN_free(r);
        BN_free(s);
    }
    ECDSA_SIG_free(pair);
    return size;
}

CK_RV rr_ecdsa_verify(const struct rr_operation *operation, struct rr_bytes in,
                      struct rr_bytes signature)
{
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(rr_libctx(), operation->public_key, NULL);
    uint8_t *der = NULL;
    const int size = encode_pair(&der, signature);
    CK_RV result = CKR_FUNCTION_FAILED;

    if (context && size > 0 && EVP_PKEY_verify_init(context) > 0)
        result = EVP_PKEY_verify(context, der, (size_t)size, in.data, in.size) == 1
                     ? CKR_OK
                     : CKR_SIGNATURE_INVALID;
    OPENSSL_free(der);
    EVP_PKEY_CTX_free(context);
    return result;
}

CK_RV rr_ed25519_verify(const struct rr_operation *operation, struct rr_bytes in,
                        struct rr_bytes signature)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    CK_RV result = CKR_FUNCTION_FAILED;

    if (context && EVP_DigestVerifyInit_ex(context, NULL, NULL, rr_libctx(), NULL,
                                           operation->public_key, NULL) > 0)
        result = EVP_DigestVerify(context, signature.data, signature.size, in.data, in.size) == 1
                     ? CKR_OK
                     : CKR_SIGNATURE_INVALID;
    EVP_MD_CTX_free(context);
    return result;
}
