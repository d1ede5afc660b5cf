// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "object.h"

#include <openssl/evp.h>

#include <string.h>

enum { CATEGORY_TOKEN_USER = 1, CATEGORY_AUTHORITY = 2, CHECK_VALUE_SIZE = 3 };

bool rr_object_get(struct rr_object *object, struct rr_token *token, CK_OBJECT_HANDLE handle)
{
    rr_tables_lock();
    const struct rr_handles *range = rr_handles_find(handle);
    if (range) {
        *object = (struct rr_object){range->class, range->stored, rr_key_files_share(range->files),
                                     handle - range->first};
        if (object->stored)
            object->stored->references++;
    }
    rr_tables_unlock();

    if (range && object->class == CKO_CERTIFICATE)
        return object->position < rr_key_files_certificate_count(object->files);
    return range && (object->class != CKO_PRIVATE_KEY || !rr_login_hides_keys(&token->login));
}

void rr_object_release(struct rr_object *object)
{
    rr_session_object_release(object->stored);
    rr_key_files_release(object->files);
}

/* ---- The attributes that a key's files give -------------------------------------------------- */

static CK_RV certificate_part(const struct rr_object *object, struct rr_value *value,
                              regrsa_certificate_part part)
{
    return rr_value_bytes(value, rr_key_files_certificate(object->files, object->position, part));
}

static CK_RV check_value(const struct rr_object *object, struct rr_value *value)
{
    const struct rr_bytes der =
        rr_key_files_certificate(object->files, object->position, REGRSA_CERTIFICATE_WHOLE);

    if (!rr_libctx() ||
        !EVP_Q_digest(rr_libctx(), "SHA1", NULL, der.data, der.size, value->room.bytes, NULL))
        return CKR_HOST_MEMORY;
    return rr_value_bytes(value, (struct rr_bytes){&value->room, CHECK_VALUE_SIZE});
}

static CK_RV of_certificate(const struct rr_object *object, struct rr_value *value,
                            CK_ATTRIBUTE_TYPE type)
{
    switch (type) {
    case CKA_CERTIFICATE_CATEGORY:
        return rr_value_number(value, object->position ? CATEGORY_AUTHORITY : CATEGORY_TOKEN_USER);
    case CKA_VALUE:
        return certificate_part(object, value, REGRSA_CERTIFICATE_WHOLE);
    case CKA_SUBJECT:
        return certificate_part(object, value, REGRSA_CERTIFICATE_SUBJECT);
    case CKA_ISSUER:
        return certificate_part(object, value, REGRSA_CERTIFICATE_ISSUER);
    case CKA_SERIAL_NUMBER:
        return certificate_part(object, value, REGRSA_CERTIFICATE_SERIAL);
    case CKA_CHECK_VALUE:
        return check_value(object, value);
    case CKA_PUBLIC_KEY_INFO:
        value->bytes.data =
            regrsa_chain_key_info(object->files->chain, &value->bytes.size, object->position);
        return CKR_OK;
    default:
        return CKR_ATTRIBUTE_TYPE_INVALID;
    }
}

static CK_RV key_use(const struct rr_object *object, struct rr_value *value, CK_OBJECT_CLASS class,
                     CK_FLAGS use)
{
    return object->class == class ? rr_value_flag(
                                        value, rr_key_has_use(
                                                   regrsa_entry_public(object->files->entry), use))
                                  : CKR_ATTRIBUTE_TYPE_INVALID;
}

static CK_RV of_key(const struct rr_object *object, struct rr_value *value, CK_ATTRIBUTE_TYPE type)
{
    const regrsa_public_key *key = regrsa_entry_public(object->files->entry);

    value->bytes.data = &value->room;
    switch (type) {
    case CKA_KEY_TYPE:
        return rr_value_number(value, rr_key_type_of(key)->type);
    case CKA_SIGN:
        return key_use(object, value, CKO_PRIVATE_KEY, CKF_SIGN);
    case CKA_DECRYPT:
        return key_use(object, value, CKO_PRIVATE_KEY, CKF_DECRYPT);
    case CKA_UNWRAP:
        return key_use(object, value, CKO_PRIVATE_KEY, CKF_UNWRAP);
    case CKA_VERIFY:
        return key_use(object, value, CKO_PUBLIC_KEY, CKF_VERIFY);
    case CKA_ENCRYPT:
        return key_use(object, value, CKO_PUBLIC_KEY, CKF_ENCRYPT);
    case CKA_WRAP:
        return key_use(object, value, CKO_PUBLIC_KEY, CKF_WRAP);
    case CKA_ALLOWED_MECHANISMS:
        value->bytes.size =
            rr_mechanisms_allowed(value->room.mechanisms, key) * sizeof(CK_MECHANISM_TYPE);
        return CKR_OK;
    case CKA_PUBLIC_KEY_INFO:
        return regrsa_public_key_encode(key, value->room.bytes, sizeof(value->room.bytes),
                                        &value->bytes.size, REGRSA_PUBLIC_DER) == REGRSA_OK
                   ? CKR_OK
                   : CKR_HOST_MEMORY;
    default:
        return rr_key_type_of(key)->attribute(value, key, object->class, type);
    }
}

static CK_RV of_files(const struct rr_object *object, struct rr_value *value,
                      CK_ATTRIBUTE_TYPE type)
{
    const struct rr_key_files *files = object->files;

    /* Java would take an issuer with the key's label or ID for the key's own certificate. */
    if (object->position > 0 && (type == CKA_LABEL || type == CKA_ID))
        return rr_attribute_default(value, object->class, type);
    switch (type) {
    case CKA_CLASS:
        return rr_value_number(value, object->class);
    case CKA_LABEL:
        return rr_value_bytes(value, rr_key_files_name(files));
    case CKA_ID:
        return rr_value_bytes(value, files->is_alias ? rr_key_files_alias_id(files)
                                                     : rr_key_files_key_id(files));
    case CKA_TOKEN:
        return rr_value_flag(value, true);
    case CKA_MODIFIABLE:
    case CKA_COPYABLE:
    case CKA_DESTROYABLE:
        return rr_value_flag(value, false);
    default:
        return object->class == CKO_CERTIFICATE ? of_certificate(object, value, type)
                                                : of_key(object, value, type);
    }
}

/* ---- Any object's attributes ----------------------------------------------------------------- */

CK_RV rr_object_attribute(const struct rr_object *object, struct rr_value *value,
                          CK_ATTRIBUTE_TYPE type)
{
    if (object->stored)
        return rr_session_object_attribute(object->stored, value, type);

    const CK_RV result = of_files(object, value, type);
    return result == CKR_ATTRIBUTE_TYPE_INVALID ? rr_attribute_default(value, object->class, type)
                                                : result;
}

bool rr_object_flag(const struct rr_object *object, CK_ATTRIBUTE_TYPE type)
{
    struct rr_value value;

    return rr_object_attribute(object, &value, type) == CKR_OK &&
           *(const CK_BBOOL *)value.bytes.data;
}

const struct rr_token_key_type *rr_object_key_type(const struct rr_object *object)
{
    struct rr_value value;
    CK_KEY_TYPE type;

    if (rr_object_attribute(object, &value, CKA_KEY_TYPE) != CKR_OK)
        return NULL;
    memcpy(&type, value.bytes.data, sizeof(type));
    return rr_key_type_find(type);
}
