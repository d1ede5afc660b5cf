// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The signatures of OpenSSL 3.4 and later whose name fixes the scheme, such as "RSA-SHA256". */
#include "signature.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/params.h>

/* A provider that was built against an older OpenSSL may be loaded by a newer one. */
#ifndef OSSL_FUNC_SIGNATURE_QUERY_KEY_TYPES
#define OSSL_FUNC_SIGNATURE_QUERY_KEY_TYPES 26
#define OSSL_FUNC_SIGNATURE_SIGN_MESSAGE_INIT 27
#define OSSL_FUNC_SIGNATURE_SIGN_MESSAGE_UPDATE 28
#define OSSL_FUNC_SIGNATURE_SIGN_MESSAGE_FINAL 29
#define OSSL_FUNC_SIGNATURE_VERIFY_MESSAGE_INIT 30
#define OSSL_FUNC_SIGNATURE_VERIFY_MESSAGE_UPDATE 31
#define OSSL_FUNC_SIGNATURE_VERIFY_MESSAGE_FINAL 32
#define OSSL_SIGNATURE_PARAM_SIGNATURE "signature"
#endif

enum stage { OF_A_DIGEST, MESSAGE_AWAITED, MESSAGE_BEGUN, MESSAGE_ENDED };

struct named {
    const struct rr_provider *provider;
    const char *hash;
    void *general;
    enum stage stage;
    uint8_t expected[REGRSA_MAX_KEY_SIZE]; /* the signature to verify */
    size_t expected_len;
};

static void *new_context(void *provider, const char *properties, const char *hash)
{
    struct named *named = OPENSSL_zalloc(sizeof(*named));
    void *general = named ? rr_rsa_signature_new(provider, properties) : NULL;

    if (!general) {
        OPENSSL_free(named);
        return NULL;
    }
    *named = (struct named){.provider = provider, .hash = hash, .general = general};
    return named;
}

static void free_context(void *context)
{
    struct named *named = context;

    rr_signature_free(named->general);
    OPENSSL_free(named);
}

static void *duplicate_context(void *context)
{
    struct named *copy = OPENSSL_memdup(context, sizeof(*copy));

    if (copy)
        copy->general = rr_signature_duplicate(copy->general);
    if (copy && copy->general)
        return copy;
    OPENSSL_free(copy);
    return NULL;
}

static const char **key_types(void)
{
    static const char *types[] = {"RSA", NULL};

    return types;
}

/* ---- Parameters ------------------------------------------------------------------------------ */

/* A signature that is too long for any sealed key is kept as an empty one, which never verifies. */
static int set_params(void *context, const OSSL_PARAM params[])
{
    struct named *named = context;
    const OSSL_PARAM *param = OSSL_PARAM_locate_const(params, OSSL_SIGNATURE_PARAM_SIGNATURE);
    void *expected = named->expected;

    if (!param)
        return 1;
    named->expected_len = 0;
    return param->data_size > sizeof(named->expected) ||
           OSSL_PARAM_get_octet_string(param, &expected, sizeof(named->expected),
                                       &named->expected_len);
}

static const OSSL_PARAM *settable_params(void *context, void *provider)
{
    static const OSSL_PARAM settable[] = {
        OSSL_PARAM_octet_string(OSSL_SIGNATURE_PARAM_SIGNATURE, NULL, 0), OSSL_PARAM_END};

    (void)context;
    (void)provider;
    return settable;
}

static int get_params(void *context, OSSL_PARAM params[])
{
    return rr_signature_get_params(((struct named *)context)->general, params);
}

/* ---- Beginning ------------------------------------------------------------------------------- */

static int begin_digest(struct named *named, void *key, OSSL_FUNC_signature_sign_init_fn *begin)
{
    const OSSL_PARAM hash[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, (char *)named->hash, 0),
        OSSL_PARAM_END};

    named->stage = OF_A_DIGEST;
    return begin(named->general, key, hash);
}

static int sign_init(void *context, void *key, const OSSL_PARAM params[])
{
    return begin_digest(context, key, rr_signature_sign_init) && set_params(context, params);
}

static int verify_init(void *context, void *key, const OSSL_PARAM params[])
{
    return begin_digest(context, key, rr_signature_verify_init) && set_params(context, params);
}

static int verify_recover_init(void *context, void *key, const OSSL_PARAM params[])
{
    return begin_digest(context, key, rr_signature_verify_recover_init) &&
           set_params(context, params);
}

static int begin_message(struct named *named, void *key,
                         OSSL_FUNC_signature_digest_sign_init_fn *begin)
{
    named->stage = MESSAGE_AWAITED;
    return begin(named->general, named->hash, key, NULL);
}

static int sign_message_init(void *context, void *key, const OSSL_PARAM params[])
{
    return begin_message(context, key, rr_signature_digest_sign_init) &&
           set_params(context, params);
}

static int verify_message_init(void *context, void *key, const OSSL_PARAM params[])
{
    return begin_message(context, key, rr_signature_digest_verify_init) &&
           set_params(context, params);
}

/* ---- Operations ------------------------------------------------------------------------------ */

/* Moves on to `next`, from no later a stage than `latest`. */
static bool advance(struct named *named, enum stage latest, enum stage next)
{
    if (named->stage > latest)
        return RR_RAISE(named->provider, REGRSA_ERR_ARGUMENT,
                        "the message has already %s; initialise the operation again",
                        named->stage == MESSAGE_BEGUN ? "begun" : "ended");
    named->stage = next;
    return true;
}

static int message_update(void *context, const unsigned char *data, size_t length)
{
    struct named *named = context;

    return advance(named, MESSAGE_BEGUN, MESSAGE_BEGUN) &&
           rr_signature_digest_update(named->general, data, length);
}

static int sign_message_final(void *context, unsigned char *out, size_t *out_len, size_t capacity)
{
    struct named *named = context;

    return advance(named, MESSAGE_BEGUN, out ? MESSAGE_ENDED : named->stage) &&
           rr_signature_digest_sign_final(named->general, out, out_len, capacity);
}

static int verify_message_final(void *context)
{
    struct named *named = context;

    return advance(named, MESSAGE_BEGUN, MESSAGE_ENDED) &&
           rr_signature_digest_verify_final(named->general, named->expected, named->expected_len);
}

static int sign(void *context, unsigned char *out, size_t *out_len, size_t capacity,
                const unsigned char *in, size_t in_len)
{
    struct named *named = context;

    if (named->stage == OF_A_DIGEST)
        return rr_signature_sign(named->general, out, out_len, capacity, in, in_len);
    return advance(named, MESSAGE_AWAITED, MESSAGE_AWAITED) &&
           (!out || message_update(named, in, in_len)) &&
           sign_message_final(named, out, out_len, capacity);
}

static int verify(void *context, const unsigned char *sig, size_t sig_len, const unsigned char *in,
                  size_t in_len)
{
    struct named *named = context;

    if (named->stage == OF_A_DIGEST)
        return rr_signature_verify(named->general, sig, sig_len, in, in_len);
    return advance(named, MESSAGE_AWAITED, MESSAGE_ENDED) &&
           rr_signature_digest_update(named->general, in, in_len) &&
           rr_signature_digest_verify_final(named->general, sig, sig_len);
}

static int verify_recover(void *context, unsigned char *out, size_t *out_len, size_t capacity,
                          const unsigned char *sig, size_t sig_len)
{
    const struct named *named = context;

    return rr_signature_verify_recover(named->general, out, out_len, capacity, sig, sig_len);
}

/* ---- The list -------------------------------------------------------------------------------- */

/* OpenSSL's own provider supplies the other spellings of each name. */
#define FOR_EACH_HASH(X)                                                                           \
    X(sha1, "SHA1")                                                                                \
    X(sha224, "SHA2-224")                                                                          \
    X(sha256, "SHA2-256")                                                                          \
    X(sha384, "SHA2-384")                                                                          \
    X(sha512, "SHA2-512")                                                                          \
    X(sha512_224, "SHA2-512/224")                                                                  \
    X(sha512_256, "SHA2-512/256")                                                                  \
    X(sha3_224, "SHA3-224")                                                                        \
    X(sha3_256, "SHA3-256")                                                                        \
    X(sha3_384, "SHA3-384")                                                                        \
    X(sha3_512, "SHA3-512")

/* OpenSSL does not tell a function which algorithm it serves, so each has its own constructor. */
#define DEFINE_FUNCTIONS(id, hash)                                                                 \
    static void *new_##id(void *provider, const char *properties)                                  \
    {                                                                                              \
        return new_context(provider, properties, hash);                                            \
    }                                                                                              \
    static const OSSL_DISPATCH id##_functions[] = {                                                \
        RR_DISPATCH(SIGNATURE_NEWCTX, new_##id),                                                   \
        RR_DISPATCH(SIGNATURE_FREECTX, free_context),                                              \
        RR_DISPATCH(SIGNATURE_DUPCTX, duplicate_context),                                          \
        RR_DISPATCH(SIGNATURE_QUERY_KEY_TYPES, key_types),                                         \
        RR_DISPATCH(SIGNATURE_SET_CTX_PARAMS, set_params),                                         \
        RR_DISPATCH(SIGNATURE_SETTABLE_CTX_PARAMS, settable_params),                               \
        RR_DISPATCH(SIGNATURE_GET_CTX_PARAMS, get_params),                                         \
        RR_DISPATCH(SIGNATURE_GETTABLE_CTX_PARAMS, rr_rsa_signature_gettable_params),              \
        RR_DISPATCH(SIGNATURE_SIGN_INIT, sign_init),                                               \
        RR_DISPATCH(SIGNATURE_SIGN, sign),                                                         \
        RR_DISPATCH(SIGNATURE_SIGN_MESSAGE_INIT, sign_message_init),                               \
        RR_DISPATCH(SIGNATURE_SIGN_MESSAGE_UPDATE, message_update),                                \
        RR_DISPATCH(SIGNATURE_SIGN_MESSAGE_FINAL, sign_message_final),                             \
        RR_DISPATCH(SIGNATURE_VERIFY_INIT, verify_init),                                           \
        RR_DISPATCH(SIGNATURE_VERIFY, verify),                                                     \
        RR_DISPATCH(SIGNATURE_VERIFY_MESSAGE_INIT, verify_message_init),                           \
        RR_DISPATCH(SIGNATURE_VERIFY_MESSAGE_UPDATE, message_update),                              \
        RR_DISPATCH(SIGNATURE_VERIFY_MESSAGE_FINAL, verify_message_final),                         \
        RR_DISPATCH(SIGNATURE_VERIFY_RECOVER_INIT, verify_recover_init),                           \
        RR_DISPATCH(SIGNATURE_VERIFY_RECOVER, verify_recover),                                     \
        {0},                                                                                       \
    };

FOR_EACH_HASH(DEFINE_FUNCTIONS)

#define ALGORITHM(id, hash) {"RSA-" hash, RR_OURS, id##_functions, "PKCS#1 v1.5 with a sealed key"},

#define GENERAL(name, id, title) {name, RR_OURS, rr_##id##_functions, title " with a sealed key"},
#define GENERAL_ONES                                                                               \
    GENERAL(RR_OPERATION_NAME, rsa_signature, "RSA")                                               \
    GENERAL(RR_ECDSA_NAME, ecdsa, "ECDSA") GENERAL(RR_ED25519_NAME, ed25519, "Ed25519")

/* Before 3.4 these names mean the hashes, and must not get a second meaning. */
const OSSL_ALGORITHM *rr_signatures(const struct rr_provider *provider)
{
    static const OSSL_ALGORITHM all[] = {FOR_EACH_HASH(ALGORITHM) GENERAL_ONES{0}};
    static const OSSL_ALGORITHM general[] = {GENERAL_ONES{0}};

    return provider->has_named_signatures ? all : general;
}
