/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* An object of either kind: one that a key's files give, or a session object. */
#ifndef RR_PKCS11_OBJECT_H
#define RR_PKCS11_OBJECT_H

#include "pkcs11/call.h"

struct rr_object {
    CK_OBJECT_CLASS class;
    /* One of these two is set. */
    struct rr_session_object *stored;
    struct rr_key_files *files;
    size_t position; /* of a certificate in its chain: 0 is the key's, and the rest are issuers */
};

/* Declares an object for rr_object_get(), whose reference ends with the block. */
#define RR_OBJECT(name) __attribute__((cleanup(rr_object_release))) struct rr_object name = {0}

/* False if there is no such object, or if it is hidden until a login. */
bool rr_object_get(struct rr_object *object, struct rr_token *token, CK_OBJECT_HANDLE handle);
void rr_object_release(struct rr_object *object);

/* Gives CKR_OK, CKR_ATTRIBUTE_TYPE_INVALID, CKR_ATTRIBUTE_SENSITIVE or CKR_HOST_MEMORY. */
CK_RV rr_object_attribute(const struct rr_object *object, struct rr_value *value,
                          CK_ATTRIBUTE_TYPE type);

/* False too if it has no such attribute. */
bool rr_object_flag(const struct rr_object *object, CK_ATTRIBUTE_TYPE type);

/* NULL unless it is a public or a private key. */
const struct rr_token_key_type *rr_object_key_type(const struct rr_object *object);

/* Makes an object of the call's session; the arguments are those of rr_session_object_new(). */
CK_RV rr_object_create(const struct rr_call *call, CK_OBJECT_HANDLE *handle,
                       struct rr_template template, const struct rr_bytes *unwrapped);

#endif
