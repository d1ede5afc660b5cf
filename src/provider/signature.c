// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "signature.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>

void *rr_signature_new(struct rr_provider *provider, const struct rr_signer *signer)
{
    struct rr_signature *signature = rr_operation_new(provider, sizeof(*signature));

    if (signature)
        signature->signer = signer;
    return signature;
}

void rr_signature_free(void *context)
{
    struct rr_signature *signature = context;

    rr_operation_end(&signature->operation);
    EVP_MD_CTX_free(signature->message);
    OPENSSL_free(signature);
}

void *rr_signature_duplicate(void *context)
{
    const struct rr_signature *original = context;
    struct rr_signature *copy = OPENSSL_memdup(original, sizeof(*original));

    if (!copy)
        return NULL;
    copy->message = original->message ? EVP_MD_CTX_new() : NULL;
    if (rr_operation_copy(&copy->operation, &original->operation) &&
        (!original->message ||
         (copy->message && EVP_MD_CTX_copy_ex(copy->message, original->message))))
        return copy;
    rr_signature_free(copy);
    return NULL;
}

/* ---- Parameters ------------------------------------------------------------------------------ */

static bool keeps_message_hash(const struct rr_signature *signature, const OSSL_PARAM params[])
{
    const OSSL_PARAM *digest = OSSL_PARAM_locate_const(params, OSSL_SIGNATURE_PARAM_DIGEST);
    const char *name;

    return !digest || !signature->message ||
           (OSSL_PARAM_get_utf8_string_ptr(digest, &name) &&
            EVP_MD_is_a(EVP_MD_CTX_get0_md(signature->message), name)) ||
           RR_RAISE(signature->operation.provider, REGRSA_ERR_ARGUMENT,
                    "the hash cannot change once hashing has begun");
}

int rr_signature_set_params(void *context, const OSSL_PARAM params[])
{
    struct rr_signature *signature = context;

    return !params || (signature->operation.twin && keeps_message_hash(signature, params) &&
                       signature->signer->set_params(signature, params));
}

int rr_signature_get_params(void *context, OSSL_PARAM params[])
{
    const struct rr_signature *signature = context;

    return signature->operation.twin &&
           (!signature->signer->settle || signature->signer->settle(signature)) &&
           EVP_PKEY_CTX_get_params(signature->operation.twin, params) > 0;
}

/* ---- Of a digest ----------------------------------------------------------------------------- */

static bool begin(struct rr_signature *signature, void *key, int (*begin_twin)(EVP_PKEY_CTX *))
{
    EVP_MD_CTX_free(signature->message);
    signature->message = NULL;
    signature->signing = begin_twin == EVP_PKEY_sign_init;
    signature->salt_follows_digest = false;
    return rr_operation_begin(&signature->operation, key, begin_twin) &&
           (!signature->signing || rr_operation_require_private(&signature->operation));
}

int rr_signature_sign_init(void *context, void *key, const OSSL_PARAM params[])
{
    return begin(context, key, EVP_PKEY_sign_init) && rr_signature_set_params(context, params);
}

int rr_signature_verify_init(void *context, void *key, const OSSL_PARAM params[])
{
    return begin(context, key, EVP_PKEY_verify_init) && rr_signature_set_params(context, params);
}

int rr_signature_verify_recover_init(void *context, void *key, const OSSL_PARAM params[])
{
    return begin(context, key, EVP_PKEY_verify_recover_init) &&
           rr_signature_set_params(context, params);
}

/* A NULL `out` asks for the length alone. */
int rr_signature_sign(void *context, unsigned char *out, size_t *out_len, size_t capacity,
                      const unsigned char *in, size_t in_len)
{
    const struct rr_signature *signature = context;

    if (out)
        return signature->signer->sign(signature, out, out_len, capacity, in, in_len);
    *out_len = regrsa_key_size(signature->operation.key->sealed);
    return 1;
}

int rr_signature_verify(void *context, const unsigned char *sig, size_t sig_len,
                        const unsigned char *digest, size_t digest_len)
{
    const struct rr_signature *signature = context;

    return EVP_PKEY_verify(signature->operation.twin, sig, sig_len, digest, digest_len) > 0;
}

int rr_signature_verify_recover(void *context, unsigned char *out, size_t *out_len, size_t capacity,
                                const unsigned char *sig, size_t sig_len)
{
    const struct rr_signature *signature = context;

    *out_len = capacity;
    return EVP_PKEY_verify_recover(signature->operation.twin, out, out_len, sig, sig_len) > 0;
}

/* ---- Of a message ---------------------------------------------------------------------------- */

/* Hashes with whatever the twin has settled on, after the caller's name and parameters. */
static bool begin_hashing(struct rr_signature *signature, const char *name,
                          const OSSL_PARAM params[])
{
    char chosen[RR_HASH_NAME_SIZE] = "";
    OSSL_PARAM digest[] = {OSSL_PARAM_END, OSSL_PARAM_END};

    if (name)
        digest[0] = OSSL_PARAM_construct_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, (char *)name, 0);
    if (!rr_signature_set_params(signature, digest) || !rr_signature_set_params(signature, params))
        return false;
    digest[0] =
        OSSL_PARAM_construct_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, chosen, sizeof(chosen));
    if (EVP_PKEY_CTX_get_params(signature->operation.twin, digest) <= 0)
        return false;

    EVP_MD *hash = EVP_MD_fetch(signature->operation.provider->libctx, chosen, NULL);
    signature->message = hash ? EVP_MD_CTX_new() : NULL;
    const bool begun = signature->message && EVP_DigestInit_ex(signature->message, hash, NULL);
    EVP_MD_free(hash);
    return begun;
}

/* Without a key, OpenSSL means the next message under the same settings. */
static bool begin_message(struct rr_signature *signature, const char *hash, void *key,
                          const OSSL_PARAM params[], int (*begin_twin)(EVP_PKEY_CTX *))
{
    if (key || !signature->message)
        return begin(signature, key, begin_twin) && begin_hashing(signature, hash, params);
    EVP_MD_CTX_free(signature->message);
    signature->message = NULL;
    return begin_hashing(signature, hash, params);
}

int rr_signature_digest_sign_init(void *context, const char *hash, void *key,
                                  const OSSL_PARAM params[])
{
    return begin_message(context, hash, key, params, EVP_PKEY_sign_init);
}

int rr_signature_digest_verify_init(void *context, const char *hash, void *key,
                                    const OSSL_PARAM params[])
{
    return begin_message(context, hash, key, params, EVP_PKEY_verify_init);
}

int rr_signature_digest_update(void *context, const unsigned char *data, size_t length)
{
    const struct rr_signature *signature = context;

    return signature->message && EVP_DigestUpdate(signature->message, data, length);
}

int rr_signature_digest_sign_final(void *context, unsigned char *out, size_t *out_len,
                                   size_t capacity)
{
    const struct rr_signature *signature = context;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned int digest_len = 0;

    return signature->message &&
           (!out || EVP_DigestFinal_ex(signature->message, digest, &digest_len)) &&
           rr_signature_sign(context, out, out_len, capacity, digest, digest_len);
}

int rr_signature_digest_verify_final(void *context, const unsigned char *sig, size_t sig_len)
{
    const struct rr_signature *signature = context;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned int digest_len;

    return signature->message && EVP_DigestFinal_ex(signature->message, digest, &digest_len) &&
           rr_signature_verify(context, sig, sig_len, digest, digest_len);
}
