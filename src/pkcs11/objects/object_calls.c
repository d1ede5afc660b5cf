// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The standard's functions that read, make, change and destroy objects. */
#include "object.h"

#include <string.h>

static CK_RV fill(CK_ATTRIBUTE *attribute, const struct rr_object *object)
{
    struct rr_value value;
    CK_RV result = rr_object_attribute(object, &value, attribute->type);

    if (result == CKR_OK)
        result = rr_offer_length(attribute->pValue, &attribute->ulValueLen, value.bytes.size);
    if (result != CKR_OK)
        attribute->ulValueLen = CK_UNAVAILABLE_INFORMATION;
    else if (attribute->pValue)
        memcpy(attribute->pValue, value.bytes.data, value.bytes.size);
    return result;
}

/* One entry's failure does not keep the others from being filled. */
CK_RV C_GetAttributeValue(CK_SESSION_HANDLE session, CK_OBJECT_HANDLE object, CK_ATTRIBUTE *templ,
                          CK_ULONG count)
{
    RR_ENTER(call, RR_SESSION, session);
    RR_OBJECT(found);
    CK_RV first_failure = CKR_OK;

    if (!templ && count)
        return CKR_ARGUMENTS_BAD;
    if (!rr_object_get(&found, call.token, object))
        return CKR_OBJECT_HANDLE_INVALID;
    for (size_t i = 0; i < count; i++) {
        const CK_RV result = fill(&templ[i], &found);

        if (first_failure == CKR_OK)
            first_failure = result;
    }
    return first_failure;
}

CK_RV C_GetObjectSize(CK_SESSION_HANDLE session, CK_OBJECT_HANDLE object, CK_ULONG *size)
{
    RR_ENTER(call, RR_SESSION, session);
    RR_OBJECT(found);

    if (!size)
        return CKR_ARGUMENTS_BAD;
    if (!rr_object_get(&found, call.token, object))
        return CKR_OBJECT_HANDLE_INVALID;
    *size = CK_UNAVAILABLE_INFORMATION;
    return CKR_OK;
}

/* ---- Changes, which only session objects allow ----------------------------------------------- */

static CK_RV refuse_writing(const struct rr_call *call)
{
    return call->session->flags & CKF_RW_SESSION ? CKR_TOKEN_WRITE_PROTECTED
                                                 : CKR_SESSION_READ_ONLY;
}

static CK_RV check_not_for_token(const struct rr_call *call, struct rr_template template)
{
    const CK_ATTRIBUTE *flag = rr_template_find(template, CKA_TOKEN);

    return flag && flag->ulValueLen == sizeof(CK_BBOOL) && *(const CK_BBOOL *)flag->pValue
               ? refuse_writing(call)
               : CKR_OK;
}

/* Takes over the reference. */
static CK_RV add_to_session(const struct rr_call *call, CK_OBJECT_HANDLE *handle,
                            struct rr_session_object *object)
{
    const CK_RV result =
        rr_session_object_flag(object, CKA_PRIVATE) && rr_login_awaits_pin(&call->token->login)
            ? CKR_USER_NOT_LOGGED_IN
            : rr_session_objects_add(&call->session->objects, object);

    if (result == CKR_OK)
        *handle = object->handle.first;
    rr_session_object_release(object);
    return result;
}

CK_RV rr_object_create(const struct rr_call *call, CK_OBJECT_HANDLE *handle,
                       struct rr_template template, const struct rr_bytes *unwrapped)
{
    struct rr_session_object *made;

    RR_TRY(check_not_for_token(call, template));
    RR_TRY(rr_session_object_new(&made, template, unwrapped));
    return add_to_session(call, handle, made);
}

CK_RV C_CreateObject(CK_SESSION_HANDLE session, CK_ATTRIBUTE *templ, CK_ULONG count,
                     CK_OBJECT_HANDLE *object)
{
    RR_ENTER(call, RR_SESSION, session);
    const struct rr_template template = {templ, count};

    if (!object)
        return CKR_ARGUMENTS_BAD;
    RR_TRY(rr_template_check(template));
    return rr_object_create(&call, object, template, NULL);
}

CK_RV C_CopyObject(CK_SESSION_HANDLE session, CK_OBJECT_HANDLE object, CK_ATTRIBUTE *templ,
                   CK_ULONG count, CK_OBJECT_HANDLE *new_object)
{
    RR_ENTER(call, RR_SESSION, session);
    RR_OBJECT(original);
    const struct rr_template changes = {templ, count};
    struct rr_session_object *copy;

    if (!new_object)
        return CKR_ARGUMENTS_BAD;
    RR_TRY(rr_template_check(changes));
    if (!rr_object_get(&original, call.token, object))
        return CKR_OBJECT_HANDLE_INVALID;
    if (!rr_object_flag(&original, CKA_COPYABLE))
        return CKR_ACTION_PROHIBITED;
    RR_TRY(check_not_for_token(&call, changes));
    RR_TRY(rr_session_object_copy(&copy, original.stored, changes, RR_ON_COPY));
    return add_to_session(&call, new_object, copy);
}

static CK_RV get_for_writing(struct rr_object *object, const struct rr_call *call,
                             CK_OBJECT_HANDLE handle, CK_ATTRIBUTE_TYPE permission)
{
    if (!rr_object_get(object, call->token, handle))
        return CKR_OBJECT_HANDLE_INVALID;
    if (!object->stored)
        return refuse_writing(call);
    return rr_object_flag(object, permission) ? CKR_OK : CKR_ACTION_PROHIBITED;
}

/* This and the next start again if another thread has replaced the object meanwhile. */
CK_RV C_SetAttributeValue(CK_SESSION_HANDLE session, CK_OBJECT_HANDLE object, CK_ATTRIBUTE *templ,
                          CK_ULONG count)
{
    RR_ENTER(call, RR_SESSION, session);
    const struct rr_template changes = {templ, count};

    RR_TRY(rr_template_check(changes));
    for (bool is_done = false; !is_done;) {
        RR_OBJECT(present);
        struct rr_session_object *next;

        RR_TRY(get_for_writing(&present, &call, object, CKA_MODIFIABLE));
        RR_TRY(rr_session_object_copy(&next, present.stored, changes, RR_ON_CHANGE));
        is_done = rr_session_objects_replace(present.stored, next);
        rr_session_object_release(next);
    }
    return CKR_OK;
}

CK_RV C_DestroyObject(CK_SESSION_HANDLE session, CK_OBJECT_HANDLE object)
{
    RR_ENTER(call, RR_SESSION, session);

    for (bool is_done = false; !is_done;) {
        RR_OBJECT(present);

        RR_TRY(get_for_writing(&present, &call, object, CKA_DESTROYABLE));
        is_done = rr_session_objects_remove(present.stored);
    }
    return CKR_OK;
}
