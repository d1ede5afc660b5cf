// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Signatures: PKCS#1 v1.5, PSS and raw, of a digest or of a message. */
#include "signature.h"

#include "provider/operation.h"
#include "salt.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <openssl/rsa.h>

#define SETTINGS                                                                                   \
    OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_PAD_MODE, NULL, 0),                                \
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, NULL, 0),                              \
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_MGF1_DIGEST, NULL, 0),                         \
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, NULL, 0)

struct signature {
    struct rr_operation operation;
    EVP_MD_CTX *message; /* NULL when the caller brings the digest */
    bool signing;
    bool salt_follows_digest; /* "auto-digestmax" was asked for */
};

void *rr_signature_new(void *context, const char *properties)
{
    struct rr_provider *provider = context;

    rr_precedence_restore(&provider->precedence, properties);
    return rr_operation_new(provider, sizeof(struct signature));
}

void rr_signature_free(void *context)
{
    struct signature *signature = context;

    rr_operation_end(&signature->operation);
    EVP_MD_CTX_free(signature->message);
    OPENSSL_free(signature);
}

void *rr_signature_duplicate(void *context)
{
    const struct signature *original = context;
    struct signature *copy = OPENSSL_memdup(original, sizeof(*original));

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

static int salt_bytes(const struct signature *signature, int salt, regrsa_hash hash)
{
    return rr_salt_bytes(salt, EVP_PKEY_get_bits(signature->operation.key->public_half),
                         (int)regrsa_hash_size(hash));
}

/* The twin of OpenSSL 3.0 has no "auto-digestmax", so it gets the number once the hash is known. */
static bool settle_salt(const struct signature *signature)
{
    regrsa_scheme scheme;

    if (!signature->salt_follows_digest)
        return true;
    if (!rr_operation_read_scheme(&signature->operation, &scheme))
        return false;

    int salt = salt_bytes(signature, RR_SALT_AUTO_DIGEST_MAX, scheme.hash);
    const OSSL_PARAM exact[] = {OSSL_PARAM_int(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, &salt),
                                OSSL_PARAM_END};
    return scheme.padding != REGRSA_PADDING_PSS ||
           EVP_PKEY_CTX_set_params(signature->operation.twin, exact) > 0;
}

/* Not OSSL_PARAM_merge(), which in OpenSSL 3.0.13 crashes if both lists end with the same name. */
static bool forward_with_salt(struct signature *signature, const OSSL_PARAM params[], int salt)
{
    const char *name = OSSL_SIGNATURE_PARAM_PSS_SALTLEN;
    int twin_salt = salt == RR_SALT_AUTO_DIGEST_MAX ? RSA_PSS_SALTLEN_AUTO : salt;
    size_t count = 0;

    while (params[count].key)
        count++;

    OSSL_PARAM *copy = OPENSSL_memdup(params, (count + 1) * sizeof(*params));
    if (!copy)
        return false;
    *OSSL_PARAM_locate(copy, name) = OSSL_PARAM_construct_int(name, &twin_salt);

    const bool accepted = EVP_PKEY_CTX_set_params(signature->operation.twin, copy) > 0;
    OPENSSL_free(copy);
    if (accepted)
        signature->salt_follows_digest = signature->signing && salt == RR_SALT_AUTO_DIGEST_MAX;
    return accepted;
}

static bool keeps_message_hash(const struct signature *signature, const OSSL_PARAM params[])
{
    const OSSL_PARAM *digest = OSSL_PARAM_locate_const(params, OSSL_SIGNATURE_PARAM_DIGEST);
    const char *name;

    return !digest || !signature->message ||
           (OSSL_PARAM_get_utf8_string_ptr(digest, &name) &&
            EVP_MD_is_a(EVP_MD_CTX_get0_md(signature->message), name)) ||
           RR_RAISE(signature->operation.provider, REGRSA_ERR_ARGUMENT,
                    "the hash cannot change once hashing has begun");
}

static int set_params(void *context, const OSSL_PARAM params[])
{
    struct signature *signature = context;
    const OSSL_PARAM *param = OSSL_PARAM_locate_const(params, OSSL_SIGNATURE_PARAM_PSS_SALTLEN);
    int salt;

    if (!params)
        return 1;
    if (!signature->operation.twin || !keeps_message_hash(signature, params))
        return 0;
    if (!param)
        return EVP_PKEY_CTX_set_params(signature->operation.twin, params) > 0;
    return rr_salt_from_param(signature->operation.provider, &salt, param) &&
           forward_with_salt(signature, params, salt);
}

int rr_signature_get_params(void *context, OSSL_PARAM params[])
{
    const struct signature *signature = context;

    return signature->operation.twin && settle_salt(signature) &&
           EVP_PKEY_CTX_get_params(signature->operation.twin, params) > 0;
}

static const OSSL_PARAM *settable_params(void *context, void *provider)
{
    static const OSSL_PARAM settable[] = {
        SETTINGS,
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_PROPERTIES, NULL, 0),
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_MGF1_PROPERTIES, NULL, 0),
        OSSL_PARAM_END,
    };

    (void)context;
    (void)provider;
    return settable;
}

const OSSL_PARAM *rr_signature_gettable_params(void *context, void *provider)
{
    static const OSSL_PARAM gettable[] = {
        SETTINGS,
        OSSL_PARAM_octet_string(OSSL_SIGNATURE_PARAM_ALGORITHM_ID, NULL, 0),
        OSSL_PARAM_END,
    };

    (void)context;
    (void)provider;
    return gettable;
}

/* ---- Of a digest ----------------------------------------------------------------------------- */

static bool begin(struct signature *signature, void *key, int (*begin_twin)(EVP_PKEY_CTX *))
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
    return begin(context, key, EVP_PKEY_sign_init) && set_params(context, params);
}

int rr_signature_verify_init(void *context, void *key, const OSSL_PARAM params[])
{
    return begin(context, key, EVP_PKEY_verify_init) && set_params(context, params);
}

int rr_signature_verify_recover_init(void *context, void *key, const OSSL_PARAM params[])
{
    return begin(context, key, EVP_PKEY_verify_recover_init) && set_params(context, params);
}

static bool read_salt(const struct signature *signature, regrsa_scheme *scheme)
{
    int salt;
    OSSL_PARAM request[] = {OSSL_PARAM_int(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, &salt),
                            OSSL_PARAM_END};

    if (!rr_signature_get_params((void *)signature, request))
        return false;
    scheme->salt_len = salt_bytes(signature, salt, scheme->hash);
    return true;
}

static bool pad_and_sign(const struct signature *signature, uint8_t *out, size_t capacity,
                         const uint8_t *in, size_t in_len)
{
    const struct rr_operation *operation = &signature->operation;
    regrsa_scheme scheme;

    return rr_operation_read_scheme(operation, &scheme) &&
           (scheme.padding != REGRSA_PADDING_PSS || read_salt(signature, &scheme)) &&
           RR_CHECK(operation->provider,
                    regrsa_sign(operation->key->sealed, out, capacity, in, in_len, &scheme));
}

/* A NULL `out` asks for the length alone. */
int rr_signature_sign(void *context, unsigned char *out, size_t *out_len, size_t capacity,
                      const unsigned char *in, size_t in_len)
{
    const struct signature *signature = context;

    if (out && !pad_and_sign(signature, out, capacity, in, in_len))
        return 0;
    *out_len = regrsa_key_size(signature->operation.key->sealed);
    return 1;
}

int rr_signature_verify(void *context, const unsigned char *sig, size_t sig_len,
                        const unsigned char *digest, size_t digest_len)
{
    const struct signature *signature = context;

    return EVP_PKEY_verify(signature->operation.twin, sig, sig_len, digest, digest_len) > 0;
}

int rr_signature_verify_recover(void *context, unsigned char *out, size_t *out_len, size_t capacity,
                                const unsigned char *sig, size_t sig_len)
{
    const struct signature *signature = context;

    *out_len = capacity;
    return EVP_PKEY_verify_recover(signature->operation.twin, out, out_len, sig, sig_len) > 0;
}

/* ---- Of a message ---------------------------------------------------------------------------- */

/* Hashes with whatever the twin has settled on, after the caller's name and parameters. */
static bool begin_hashing(struct signature *signature, const char *name, const OSSL_PARAM params[])
{
    char chosen[RR_HASH_NAME_SIZE] = "";
    OSSL_PARAM digest[] = {OSSL_PARAM_END, OSSL_PARAM_END};

    if (name)
        digest[0] = OSSL_PARAM_construct_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, (char *)name, 0);
    if (!set_params(signature, digest) || !set_params(signature, params))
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
static bool begin_message(struct signature *signature, const char *hash, void *key,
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
    const struct signature *signature = context;

    return signature->message && EVP_DigestUpdate(signature->message, data, length);
}

int rr_signature_digest_sign_final(void *context, unsigned char *out, size_t *out_len,
                                   size_t capacity)
{
    const struct signature *signature = context;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned int digest_len = 0;

    return signature->message &&
           (!out || EVP_DigestFinal_ex(signature->message, digest, &digest_len)) &&
           rr_signature_sign(context, out, out_len, capacity, digest, digest_len);
}

int rr_signature_digest_verify_final(void *context, const unsigned char *sig, size_t sig_len)
{
    const struct signature *signature = context;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned int digest_len;

    return signature->message && EVP_DigestFinal_ex(signature->message, digest, &digest_len) &&
           rr_signature_verify(context, sig, sig_len, digest, digest_len);
}

const OSSL_DISPATCH rr_signature_functions[] = {
    RR_DISPATCH(SIGNATURE_NEWCTX, rr_signature_new),
    RR_DISPATCH(SIGNATURE_FREECTX, rr_signature_free),
    RR_DISPATCH(SIGNATURE_DUPCTX, rr_signature_duplicate),
    RR_DISPATCH(SIGNATURE_SET_CTX_PARAMS, set_params),
    RR_DISPATCH(SIGNATURE_SETTABLE_CTX_PARAMS, settable_params),
    RR_DISPATCH(SIGNATURE_GET_CTX_PARAMS, rr_signature_get_params),
    RR_DISPATCH(SIGNATURE_GETTABLE_CTX_PARAMS, rr_signature_gettable_params),
    RR_DISPATCH(SIGNATURE_SIGN_INIT, rr_signature_sign_init),
    RR_DISPATCH(SIGNATURE_SIGN, rr_signature_sign),
    RR_DISPATCH(SIGNATURE_VERIFY_INIT, rr_signature_verify_init),
    RR_DISPATCH(SIGNATURE_VERIFY, rr_signature_verify),
    RR_DISPATCH(SIGNATURE_VERIFY_RECOVER_INIT, rr_signature_verify_recover_init),
    RR_DISPATCH(SIGNATURE_VERIFY_RECOVER, rr_signature_verify_recover),
    RR_DISPATCH(SIGNATURE_DIGEST_SIGN_INIT, rr_signature_digest_sign_init),
    RR_DISPATCH(SIGNATURE_DIGEST_SIGN_UPDATE, rr_signature_digest_update),
    RR_DISPATCH(SIGNATURE_DIGEST_SIGN_FINAL, rr_signature_digest_sign_final),
    RR_DISPATCH(SIGNATURE_DIGEST_VERIFY_INIT, rr_signature_digest_verify_init),
    RR_DISPATCH(SIGNATURE_DIGEST_VERIFY_UPDATE, rr_signature_digest_update),
    RR_DISPATCH(SIGNATURE_DIGEST_VERIFY_FINAL, rr_signature_digest_verify_final),
    {0},
};
