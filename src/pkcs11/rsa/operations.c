// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* RSA's private operations, through the library, and its public ones, through libcrypto. */
#include "rsa.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>

#include <string.h>

/* The raw mechanism takes a number, which may lack its leading zeros. */
static struct rr_bytes widen(const struct rr_operation *operation,
                             uint8_t room[REGRSA_MAX_KEY_SIZE], struct rr_bytes in)
{
    if (operation->scheme.padding != REGRSA_PADDING_NONE)
        return in;

    const size_t zeros = operation->output_len - in.size;
    memset(room, 0, zeros);
    memcpy(room + zeros, in.data, in.size);
    return (struct rr_bytes){room, operation->output_len};
}

regrsa_status rr_rsa_sign(const struct rr_operation *operation, const regrsa_key *key, uint8_t *out,
                          struct rr_bytes in)
{
    uint8_t room[REGRSA_MAX_KEY_SIZE];

    in = widen(operation, room, in);
    return regrsa_sign(key, out, operation->output_len, in.data, in.size, &operation->scheme);
}

regrsa_status rr_rsa_decrypt(const struct rr_operation *operation, const regrsa_key *key,
                             uint8_t *out, size_t *out_len, struct rr_bytes in)
{
    return regrsa_decrypt(key, out, operation->output_len, out_len, in.data, in.size,
                          &operation->scheme);
}

static OSSL_PARAM hash_parameter(const char *name, regrsa_hash hash)
{
    return OSSL_PARAM_construct_utf8_string(name, (char *)regrsa_hash_name(hash), 0);
}

/* Signatures and ciphers give these parameters the same names. NULL on failure. */
static EVP_PKEY_CTX *start(const struct rr_operation *operation,
                           int (*init)(EVP_PKEY_CTX *, const OSSL_PARAM *))
{
    static const int paddings[] = {[REGRSA_PADDING_NONE] = RSA_NO_PADDING,
                                   [REGRSA_PADDING_PKCS1] = RSA_PKCS1_PADDING,
                                   [REGRSA_PADDING_PSS] = RSA_PKCS1_PSS_PADDING,
                                   [REGRSA_PADDING_OAEP] = RSA_PKCS1_OAEP_PADDING};
    regrsa_scheme scheme = operation->scheme;
    int padding = paddings[scheme.padding];
    OSSL_PARAM parameters[6];
    OSSL_PARAM *next = parameters;

    *next++ = OSSL_PARAM_construct_int(OSSL_PKEY_PARAM_PAD_MODE, &padding);
    if (scheme.hash)
        *next++ = hash_parameter(OSSL_PKEY_PARAM_DIGEST, scheme.hash);
    if (scheme.mgf1_hash)
        *next++ = hash_parameter(OSSL_PKEY_PARAM_MGF1_DIGEST, scheme.mgf1_hash);
    if (scheme.padding == REGRSA_PADDING_PSS)
        *next++ = OSSL_PARAM_construct_int(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, &scheme.salt_len);
    if (scheme.label)
        *next++ = OSSL_PARAM_construct_octet_string(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL,
                                                    operation->label, scheme.label_len);
    *next = OSSL_PARAM_construct_end();

    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(rr_libctx(), operation->public_key, NULL);
    if (context && init(context, parameters) > 0)
        return context;
    EVP_PKEY_CTX_free(context);
    return NULL;
}

CK_RV rr_rsa_verify(const struct rr_operation *operation, struct rr_bytes in,
                    struct rr_bytes signature)
{
    EVP_PKEY_CTX *context = start(operation, EVP_PKEY_verify_init_ex);
    uint8_t room[REGRSA_MAX_KEY_SIZE];

    if (!context)
        return CKR_FUNCTION_FAILED;
    in = widen(operation, room, in);

    const int verdict = EVP_PKEY_verify(context, signature.data, signature.size, in.data, in.size);
    EVP_PKEY_CTX_free(context);
    return verdict == 1 ? CKR_OK : CKR_SIGNATURE_INVALID;
}

CK_RV rr_rsa_encrypt(const struct rr_operation *operation, uint8_t *out, struct rr_bytes in)
{
    EVP_PKEY_CTX *context = start(operation, EVP_PKEY_encrypt_init_ex);
    uint8_t room[REGRSA_MAX_KEY_SIZE];
    size_t length = operation->output_len;

    if (!context)
        return CKR_FUNCTION_FAILED;
    in = widen(operation, room, in);

    const bool done = EVP_PKEY_encrypt(context, out, &length, in.data, in.size) > 0;
    explicit_bzero(room, sizeof(room));
    EVP_PKEY_CTX_free(context);
    if (done)
        return CKR_OK;
    return operation->scheme.padding == REGRSA_PADDING_NONE ? CKR_DATA_INVALID
                                                            : CKR_FUNCTION_FAILED;
}
