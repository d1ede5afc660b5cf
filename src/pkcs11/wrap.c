// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* C_WrapKey and C_UnwrapKey, for secret keys. A sealed key is never wrapped. */
#include "call.h"
#include "objects/object.h"

#include <string.h>

/* The standard has codes of their own for these two functions. */
static CK_RV translate(CK_RV result, enum rr_operation_kind kind)
{
    switch (result) {
    case CKR_KEY_HANDLE_INVALID:
        return kind == RR_WRAP ? CKR_WRAPPING_KEY_HANDLE_INVALID
                               : CKR_UNWRAPPING_KEY_HANDLE_INVALID;
    case CKR_KEY_TYPE_INCONSISTENT:
        return kind == RR_WRAP ? CKR_WRAPPING_KEY_TYPE_INCONSISTENT
                               : CKR_UNWRAPPING_KEY_TYPE_INCONSISTENT;
    case CKR_DATA_LEN_RANGE:
        return CKR_KEY_SIZE_RANGE;
    case CKR_ENCRYPTED_DATA_LEN_RANGE:
        return CKR_WRAPPED_KEY_LEN_RANGE;
    case CKR_ENCRYPTED_DATA_INVALID:
        return CKR_WRAPPED_KEY_INVALID;
    default:
        return result;
    }
}

CK_RV C_WrapKey(CK_SESSION_HANDLE session, CK_MECHANISM *mechanism, CK_OBJECT_HANDLE wrapping_key,
                CK_OBJECT_HANDLE key, CK_BYTE *wrapped_key, CK_ULONG *wrapped_key_len)
{
    RR_ENTER(call, RR_SESSION, session);
    __attribute__((cleanup(rr_operation_end))) struct rr_operation *operation = NULL;
    RR_OBJECT(secret);

    if (!mechanism || !wrapped_key_len)
        return CKR_ARGUMENTS_BAD;
    RR_TRY(translate(rr_operation_begin(&operation, call.token, RR_WRAP, mechanism, wrapping_key),
                     RR_WRAP));
    if (!rr_object_get(&secret, call.token, key))
        return CKR_KEY_HANDLE_INVALID;
    if (!rr_object_flag(&secret, CKA_EXTRACTABLE))
        return CKR_KEY_UNEXTRACTABLE;
    if (rr_object_flag(&secret, CKA_WRAP_WITH_TRUSTED)) /* no key here is trusted */
        return CKR_KEY_NOT_WRAPPABLE;

    const struct rr_bytes value = rr_session_object_secret(secret.stored);
    return translate(
        rr_operation_output(operation, call.token, wrapped_key, wrapped_key_len, &value), RR_WRAP);
}

// NOLINTBEGIN(readability-non-const-parameter): the standard's types have no const
CK_RV C_UnwrapKey(CK_SESSION_HANDLE session, CK_MECHANISM *mechanism,
                  CK_OBJECT_HANDLE unwrapping_key, CK_BYTE *wrapped_key, CK_ULONG wrapped_key_len,
                  CK_ATTRIBUTE *templ, CK_ULONG attribute_count, CK_OBJECT_HANDLE *key)
{
    RR_ENTER(call, RR_SESSION, session);
    __attribute__((cleanup(rr_operation_end))) struct rr_operation *operation = NULL;
    const struct rr_template attributes = {templ, attribute_count};
    uint8_t value[REGRSA_MAX_KEY_SIZE];
    CK_ULONG length = sizeof(value);

    if (!mechanism || !wrapped_key || !key)
        return CKR_ARGUMENTS_BAD;
    RR_TRY(rr_template_check(attributes));
    RR_TRY(
        translate(rr_operation_begin(&operation, call.token, RR_UNWRAP, mechanism, unwrapping_key),
                  RR_UNWRAP));

    CK_RV result = translate(rr_operation_output(operation, call.token, value, &length,
                                                 &(struct rr_bytes){wrapped_key, wrapped_key_len}),
                             RR_UNWRAP);
    if (result == CKR_OK)
        result = rr_object_create(&call, key, attributes, &(struct rr_bytes){value, length});
    explicit_bzero(value, sizeof(value));
    return result;
}
// NOLINTEND(readability-non-const-parameter)
