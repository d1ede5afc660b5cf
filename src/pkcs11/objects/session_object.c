// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "session_object.h"

#include "pkcs11/key_type.h"

#include <openssl/err.h>
#include <openssl/x509.h>

#include <stdlib.h>
#include <string.h>

enum { MAX_VALUE_SIZE = 1 << 20 };

/* ---- Reading --------------------------------------------------------------------------------- */

static struct rr_template own_template(const struct rr_session_object *object)
{
    return (struct rr_template){object->attributes, object->count};
}

static CK_RV read_any(const struct rr_session_object *object, struct rr_value *value,
                      CK_ATTRIBUTE_TYPE type)
{
    const CK_ATTRIBUTE *given = rr_template_find(own_template(object), type);

    return given ? rr_value_bytes(value, rr_attribute_bytes(given))
                 : rr_attribute_default(value, object->handle.class, type);
}

bool rr_session_object_flag(const struct rr_session_object *object, CK_ATTRIBUTE_TYPE type)
{
    struct rr_value value;

    return read_any(object, &value, type) == CKR_OK && *(const CK_BBOOL *)value.bytes.data;
}

CK_RV rr_session_object_attribute(const struct rr_session_object *object, struct rr_value *value,
                                  CK_ATTRIBUTE_TYPE type)
{
    if (type == CKA_VALUE && object->handle.class == CKO_SECRET_KEY &&
        (rr_session_object_flag(object, CKA_SENSITIVE) ||
         !rr_session_object_flag(object, CKA_EXTRACTABLE)))
        return CKR_ATTRIBUTE_SENSITIVE;
    return read_any(object, value, type);
}

struct rr_bytes rr_session_object_secret(const struct rr_session_object *object)
{
    return rr_attribute_bytes(rr_template_find(own_template(object), CKA_VALUE));
}

bool rr_session_object_allows(const struct rr_session_object *object, CK_MECHANISM_TYPE mechanism)
{
    const CK_ATTRIBUTE *list = rr_template_find(own_template(object), CKA_ALLOWED_MECHANISMS);

    for (size_t at = 0; list && at < list->ulValueLen; at += sizeof(mechanism))
        if (!memcmp((const uint8_t *)list->pValue + at, &mechanism, sizeof(mechanism)))
            return true;
    return !list || list->ulValueLen == 0;
}

/* ---- Making ---------------------------------------------------------------------------------- */

void rr_session_object_release(struct rr_session_object *object)
{
    if (!object || --object->references > 0)
        return;
    EVP_PKEY_free(object->public_key);
    explicit_bzero(object, object->size);
    free(object);
}

/* The second template overrides the first. A check value is dropped, since none can be verified. */
static CK_RV allocate(struct rr_session_object **object, CK_OBJECT_CLASS class,
                      EVP_PKEY *public_key, struct rr_template first, struct rr_template second)
{
    const size_t most = first.count + second.count;
    size_t size = sizeof(**object) + most * sizeof(CK_ATTRIBUTE);

    for (size_t i = 0; i < most; i++) {
        const CK_ATTRIBUTE *given =
            i < first.count ? &first.attributes[i] : &second.attributes[i - first.count];

        if (given->ulValueLen > MAX_VALUE_SIZE)
            return CKR_ATTRIBUTE_VALUE_INVALID;
        size += given->ulValueLen;
    }

    struct rr_session_object *made = calloc(1, size);
    if (!made || (public_key && !EVP_PKEY_up_ref(public_key))) {
        free(made);
        return CKR_HOST_MEMORY;
    }
    made->references = 1;
    made->handle = (struct rr_handles){.count = 1, .class = class, .stored = made};
    made->public_key = public_key;
    made->size = size;

    uint8_t *next = (uint8_t *)&made->attributes[most];
    for (size_t i = 0; i < most; i++) {
        const CK_ATTRIBUTE *given =
            i < first.count ? &first.attributes[i] : &second.attributes[i - first.count];

        if (given->type == CKA_CHECK_VALUE ||
            (i < first.count && rr_template_find(second, given->type)))
            continue;
        made->attributes[made->count++] = (CK_ATTRIBUTE){given->type, next, given->ulValueLen};
        if (given->ulValueLen)
            next = mempcpy(next, given->pValue, given->ulValueLen);
    }
    *object = made;
    return CKR_OK;
}

static bool is_part(const struct rr_token_key_type *key_type, CK_ATTRIBUTE_TYPE type)
{
    return key_type && (type == key_type->public_parts[0] || type == key_type->public_parts[1] ||
                        (key_type->bits_attribute && type == key_type->bits_attribute));
}

static CK_RV check_creation(struct rr_template template, CK_OBJECT_CLASS class,
                            const struct rr_token_key_type *key_type)
{
    for (size_t i = 0; i < template.count; i++)
        if (!is_part(key_type, template.attributes[i].type))
            RR_TRY(rr_attribute_check(&template.attributes[i], class, RR_ON_CREATION,
                                      (struct rr_bytes){0}));
    return CKR_OK;
}

/* What the token works out for itself must agree with whatever the caller said of it. */
static CK_RV complete(struct rr_session_object **object, CK_OBJECT_CLASS class,
                      EVP_PKEY *public_key, struct rr_template template, struct rr_template derived)
{
    for (size_t i = 0; i < derived.count; i++) {
        const CK_ATTRIBUTE *given = rr_template_find(template, derived.attributes[i].type);

        if (given && given->ulValueLen &&
            !rr_bytes_equal(rr_attribute_bytes(given), rr_attribute_bytes(&derived.attributes[i])))
            return CKR_TEMPLATE_INCONSISTENT;
    }
    return allocate(object, class, public_key, template, derived);
}

static CK_RV describe_public_key(struct rr_session_object **object, struct rr_template template,
                                 const struct rr_token_key_type *key_type, EVP_PKEY *key)
{
    CK_ULONG bits = key ? (CK_ULONG)EVP_PKEY_get_bits(key) : 0;
    uint8_t *der = NULL;

    if (bits < key_type->min_bits || bits > key_type->max_bits)
        return CKR_ATTRIBUTE_VALUE_INVALID;

    const int size = i2d_PUBKEY(key, &der);
    const CK_ATTRIBUTE derived[] = {{CKA_PUBLIC_KEY_INFO, der, (CK_ULONG)size},
                                    {key_type->bits_attribute, &bits, sizeof(bits)}};
    const CK_RV result =
        size > 0 ? complete(object, CKO_PUBLIC_KEY, key, template,
                            (struct rr_template){derived, key_type->bits_attribute ? 2 : 1})
                 : CKR_HOST_MEMORY;
    OPENSSL_free(der);
    return result;
}

static CK_RV new_public_key(struct rr_session_object **object, struct rr_template template,
                            const struct rr_token_key_type *key_type)
{
    struct rr_bytes parts[RR_COUNT(key_type->public_parts)];

    if (!key_type)
        return CKR_ATTRIBUTE_VALUE_INVALID;
    RR_TRY(check_creation(template, CKO_PUBLIC_KEY, key_type));
    for (size_t i = 0; i < RR_COUNT(parts); i++) {
        const CK_ATTRIBUTE *part = rr_template_find(template, key_type->public_parts[i]);

        if (!part)
            return CKR_TEMPLATE_INCOMPLETE;
        parts[i] = rr_attribute_bytes(part);
    }
    if (!rr_libctx())
        return CKR_HOST_MEMORY;

    ERR_set_mark();
    EVP_PKEY *key = key_type->import_public(parts);
    const CK_RV result = describe_public_key(object, template, key_type, key);
    EVP_PKEY_free(key);
    ERR_pop_to_mark();
    return result;
}

static bool suits_secret_key(size_t size, CK_KEY_TYPE type)
{
    switch (type) {
    case CKK_AES:
        return size == 16 || size == 24 || size == 32;
    case CKK_DES:
        return size == 8;
    case CKK_DES2:
        return size == 16;
    case CKK_DES3:
        return size == 24;
    default:
        return size > 0;
    }
}

static CK_RV new_secret_key(struct rr_session_object **object, struct rr_template template,
                            CK_KEY_TYPE type, const struct rr_bytes *unwrapped)
{
    const CK_ATTRIBUTE *given = rr_template_find(template, CKA_VALUE);

    if (type < CKK_GENERIC_SECRET || rr_key_type_find(type))
        return CKR_TEMPLATE_INCONSISTENT;
    RR_TRY(check_creation(template, CKO_SECRET_KEY, NULL));
    if (!given == !unwrapped)
        return given ? CKR_ATTRIBUTE_READ_ONLY : CKR_TEMPLATE_INCOMPLETE;

    const struct rr_bytes value = unwrapped ? *unwrapped : rr_attribute_bytes(given);
    CK_OBJECT_CLASS class = CKO_SECRET_KEY;
    CK_ULONG length = value.size;
    CK_ULONG stated_length;
    const CK_ATTRIBUTE derived[] = {{CKA_CLASS, &class, sizeof(class)},
                                    {CKA_VALUE, (void *)value.data, value.size},
                                    {CKA_VALUE_LEN, &length, sizeof(length)}};
    if (!suits_secret_key(value.size, type))
        return unwrapped ? CKR_WRAPPED_KEY_LEN_RANGE : CKR_ATTRIBUTE_VALUE_INVALID;
    if (unwrapped && rr_template_number(template, &stated_length, CKA_VALUE_LEN) == CKR_OK &&
        stated_length != length)
        return CKR_WRAPPED_KEY_LEN_RANGE;
    return complete(object, class, NULL, template,
                    (struct rr_template){derived, RR_COUNT(derived)});
}

/* A private key is refused: it would lie in memory in the clear. */
CK_RV rr_session_object_new(struct rr_session_object **object, struct rr_template template,
                            const struct rr_bytes *unwrapped)
{
    CK_OBJECT_CLASS class = CKO_SECRET_KEY; /* which unwrapping implies */
    CK_KEY_TYPE type;

    RR_TRY(rr_template_check_repeats(template));
    if (!unwrapped || rr_template_find(template, CKA_CLASS))
        RR_TRY(rr_template_number(template, &class, CKA_CLASS));
    if (class != CKO_SECRET_KEY && (class != CKO_PUBLIC_KEY || unwrapped))
        return CKR_ATTRIBUTE_VALUE_INVALID;
    RR_TRY(rr_template_number(template, &type, CKA_KEY_TYPE));
    return class == CKO_SECRET_KEY ? new_secret_key(object, template, type, unwrapped)
                                   : new_public_key(object, template, rr_key_type_find(type));
}

CK_RV rr_session_object_copy(struct rr_session_object **object,
                             const struct rr_session_object *original, struct rr_template changes,
                             enum rr_occasion occasion)
{
    const CK_OBJECT_CLASS class = original->handle.class;
    struct rr_value present;

    RR_TRY(rr_template_check_repeats(changes));
    for (size_t i = 0; i < changes.count; i++) {
        RR_TRY(read_any(original, &present, changes.attributes[i].type));

        const CK_RV result =
            rr_attribute_check(&changes.attributes[i], class, occasion, present.bytes);
        if (result != CKR_OK) /* the rules do not know the parts of a public key */
            return result == CKR_ATTRIBUTE_TYPE_INVALID ? CKR_ATTRIBUTE_READ_ONLY : result;
    }
    return allocate(object, class, original->public_key, own_template(original), changes);
}
