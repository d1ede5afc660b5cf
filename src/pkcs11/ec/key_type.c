// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The curves' mechanisms, and the attributes of their keys. */
#include "lib/private/key_type.h"
#include "ec.h"

#include <openssl/asn1.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <string.h>

#define SIGNS (CKF_SIGN | CKF_VERIFY)
#define ECDSA_USES (SIGNS | CKF_EC_F_P | CKF_EC_NAMEDCURVE | CKF_EC_UNCOMPRESS)
#define DER(bytes)                                                                                 \
    {                                                                                              \
        (bytes), sizeof(bytes) - 1                                                                 \
    }

/* One that hashes comes first, as for RSA. */
static const struct rr_mechanism ecdsa_mechanisms[] = {
    {.type = CKM_ECDSA_SHA256, .uses = ECDSA_USES, .hash = REGRSA_HASH_SHA256},
    {.type = CKM_ECDSA_SHA384, .uses = ECDSA_USES, .hash = REGRSA_HASH_SHA384},
    {.type = CKM_ECDSA_SHA512, .uses = ECDSA_USES, .hash = REGRSA_HASH_SHA512},
    {.type = CKM_ECDSA_SHA224, .uses = ECDSA_USES, .hash = REGRSA_HASH_SHA224},
    {.type = CKM_ECDSA_SHA1, .uses = ECDSA_USES, .hash = REGRSA_HASH_SHA1},
    {.type = CKM_ECDSA, .uses = ECDSA_USES},
};

static const struct rr_mechanism ed25519_mechanisms[] = {{.type = CKM_EDDSA, .uses = SIGNS}};

/* CKA_EC_PARAMS is a curve's object identifier. A caller may also give Ed25519 by name. */
static const struct curve {
    regrsa_key_type type;
    struct rr_bytes parameters;
    size_t point_size;
} curves[] = {
    {REGRSA_KEY_P256, DER("\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07"), 65},
    {REGRSA_KEY_P384, DER("\x06\x05\x2b\x81\x04\x00\x22"), 97},
    {REGRSA_KEY_ED25519, DER("\x06\x03\x2b\x65\x70"), 32},
    {REGRSA_KEY_ED25519, DER("\x13\014edwards25519"), 32},
};

static bool allows(const regrsa_public_key *key, const struct rr_mechanism *mechanism)
{
    (void)key, (void)mechanism;
    return true;
}

/* CKA_EC_POINT is an OCTET STRING. */
static CK_RV wrapped_point(struct rr_value *value, const regrsa_public_key *key)
{
    size_t size;
    const uint8_t *point = regrsa_public_key_point(key, &size);

    value->room.bytes[0] = V_ASN1_OCTET_STRING;
    value->room.bytes[1] = (uint8_t)size;
    memcpy(value->room.bytes + 2, point, size);
    return rr_value_bytes(value, (struct rr_bytes){value->room.bytes, 2 + size});
}

static CK_RV attribute(struct rr_value *value, const regrsa_public_key *key, CK_OBJECT_CLASS class,
                       CK_ATTRIBUTE_TYPE type)
{
    for (size_t i = 0; type == CKA_EC_PARAMS && i < RR_COUNT(curves); i++)
        if (curves[i].type == regrsa_public_key_type(key))
            return rr_value_bytes(value, curves[i].parameters);
    if (type == CKA_EC_POINT)
        return wrapped_point(value, key);
    return type == CKA_VALUE && class == CKO_PRIVATE_KEY ? CKR_ATTRIBUTE_SENSITIVE
                                                         : CKR_ATTRIBUTE_TYPE_INVALID;
}

/* Some callers leave the OCTET STRING's header out. */
static EVP_PKEY *from_point(const struct curve *curve, struct rr_bytes given)
{
    const char *name = regrsa_key_type_title(curve->type);
    const bool is_ecdsa = curve->type != REGRSA_KEY_ED25519;
    const uint8_t *point = given.data;
    EVP_PKEY *key = NULL;

    if (given.size == 2 + curve->point_size && point[0] == V_ASN1_OCTET_STRING &&
        point[1] == curve->point_size)
        point += 2;
    else if (given.size != curve->point_size)
        return NULL;

    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, (void *)point,
                                          curve->point_size),
        is_ecdsa ? OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, (char *)name, 0)
                 : OSSL_PARAM_construct_end(),
        OSSL_PARAM_END,
    };
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(rr_libctx(), is_ecdsa ? "EC" : name, NULL);
    if (context && EVP_PKEY_fromdata_init(context) > 0)
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, parameters);
    EVP_PKEY_CTX_free(context);
    return key;
}

static EVP_PKEY *import_public(const struct rr_bytes parts[2], bool is_ed25519)
{
    for (size_t i = 0; i < RR_COUNT(curves); i++)
        if ((curves[i].type == REGRSA_KEY_ED25519) == is_ed25519 &&
            rr_bytes_equal(parts[0], curves[i].parameters))
            return from_point(&curves[i], parts[1]);
    return NULL;
}

static EVP_PKEY *import_ecdsa(const struct rr_bytes parts[2])
{
    return import_public(parts, false);
}

static EVP_PKEY *import_ed25519(const struct rr_bytes parts[2])
{
    return import_public(parts, true);
}

const struct rr_token_key_type rr_ecdsa_token_key_type = {
    .type = CKK_EC,
    .min_bits = 256,
    .max_bits = 384,
    .mechanisms = ecdsa_mechanisms,
    .mechanism_count = RR_COUNT(ecdsa_mechanisms),
    .allows = allows,
    .attribute = attribute,
    .public_parts = {CKA_EC_PARAMS, CKA_EC_POINT},
    .import_public = import_ecdsa,
    .begin = rr_curve_begin,
    .sign = rr_ecdsa_sign,
    .verify = rr_ecdsa_verify,
};

const struct rr_token_key_type rr_ed25519_token_key_type = {
    .type = CKK_EC_EDWARDS,
    .min_bits = 255, /* as the standard counts it; libcrypto says 256 */
    .max_bits = 256,
    .mechanisms = ed25519_mechanisms,
    .mechanism_count = RR_COUNT(ed25519_mechanisms),
    .allows = allows,
    .attribute = attribute,
    .public_parts = {CKA_EC_PARAMS, CKA_EC_POINT},
    .import_public = import_ed25519,
    .begin = rr_curve_begin,
    .sign = rr_ed25519_sign,
    .verify = rr_ed25519_verify,
};
