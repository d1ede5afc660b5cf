// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "operation.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <openssl/rsa.h>

void *rr_operation_new(struct rr_provider *provider, size_t size)
{
    struct rr_operation *operation = OPENSSL_zalloc(size);

    if (operation)
        operation->provider = provider;
    return operation;
}

bool rr_operation_set_key(struct rr_operation *operation, struct rr_pkey *key)
{
    key = rr_pkey_share(key ? key : operation->key);
    rr_operation_end(operation);
    operation->key = key;
    return (key && key->public_half && !key->is_only_curve) ||
           RR_RAISE(operation->provider, REGRSA_ERR_ARGUMENT, "no key is set");
}

bool rr_operation_begin(struct rr_operation *operation, struct rr_pkey *key,
                        int (*begin)(EVP_PKEY_CTX *))
{
    if (!rr_operation_set_key(operation, key))
        return false;
    key = operation->key;
    if (begin == EVP_PKEY_sign_init && key->begun_signature) {
        operation->twin = EVP_PKEY_CTX_dup(key->begun_signature);
        return operation->twin != NULL;
    }
    operation->twin =
        EVP_PKEY_CTX_new_from_pkey(operation->provider->libctx, key->public_half, NULL);
    return operation->twin && begin(operation->twin) > 0;
}

bool rr_operation_copy(struct rr_operation *copy, const struct rr_operation *original)
{
    copy->provider = original->provider;
    copy->key = rr_pkey_share(original->key);
    copy->twin = original->twin ? EVP_PKEY_CTX_dup(original->twin) : NULL;
    return copy->twin || !original->twin;
}

void rr_operation_end(struct rr_operation *operation)
{
    EVP_PKEY_CTX_free(operation->twin);
    rr_pkey_free(operation->key);
    operation->twin = NULL;
    operation->key = NULL;
}

bool rr_operation_require_any_use(const struct rr_operation *operation, const struct rr_pkey *key)
{
    return !key || key->type == &rr_pkey_rsa ||
           RR_RAISE(operation->provider, REGRSA_ERR_KEY_USAGE, "an RSA-PSS key only signs");
}

bool rr_operation_require_private(const struct rr_operation *operation)
{
    return operation->key->sealed ||
           RR_RAISE(operation->provider, REGRSA_ERR_KEY_USAGE, "this is only a public key");
}

/* OpenSSL knows more names for a hash than libregrsa does, object identifiers among them. */
static bool find_hash(const struct rr_provider *provider, regrsa_hash *hash, const char *name)
{
    if (!*name || regrsa_hash_from_name(hash, name) == REGRSA_OK)
        return true;

    EVP_MD *digest = EVP_MD_fetch(provider->libctx, name, NULL);
    const regrsa_status status =
        regrsa_hash_from_name(hash, digest ? EVP_MD_get0_name(digest) : name);
    EVP_MD_free(digest);
    return RR_CHECK(provider, status);
}

static bool find_padding(const struct rr_provider *provider, regrsa_padding *padding, int mode)
{
    static const struct {
        int mode;
        regrsa_padding padding;
    } known[] = {
        {RSA_PKCS1_PSS_PADDING, REGRSA_PADDING_PSS},
        {RSA_PKCS1_PADDING, REGRSA_PADDING_PKCS1},
        {RSA_PKCS1_OAEP_PADDING, REGRSA_PADDING_OAEP},
        {RSA_PKCS1_WITH_TLS_PADDING, REGRSA_PADDING_TLS_PREMASTER},
        {RSA_NO_PADDING, REGRSA_PADDING_NONE},
    };

    for (size_t i = 0; i < sizeof(known) / sizeof(*known); i++) {
        if (known[i].mode == mode) {
            *padding = known[i].padding;
            return true;
        }
    }
    return RR_RAISE(provider, REGRSA_ERR_UNSUPPORTED,
                    "a sealed key signs with the paddings pkcs1, pss and none, "
                    "and decrypts with oaep, pkcs1 and none");
}

bool rr_operation_read_scheme(const struct rr_operation *operation, regrsa_scheme *scheme)
{
    int mode = 0;
    char hash[RR_HASH_NAME_SIZE] = "";
    char mgf1_hash[RR_HASH_NAME_SIZE] = "";
    OSSL_PARAM request[] = {
        OSSL_PARAM_int(OSSL_PKEY_PARAM_PAD_MODE, &mode),
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_DIGEST, hash, sizeof(hash)),
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_MGF1_DIGEST, mgf1_hash, sizeof(mgf1_hash)),
        OSSL_PARAM_END,
    };

    *scheme = (regrsa_scheme){0};
    return EVP_PKEY_CTX_get_params(operation->twin, request) > 0 &&
           find_padding(operation->provider, &scheme->padding, mode) &&
           find_hash(operation->provider, &scheme->hash, hash) &&
           find_hash(operation->provider, &scheme->mgf1_hash, mgf1_hash);
}
