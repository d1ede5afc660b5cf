/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Public and secret keys that a caller has made, and that last until their session closes. One is
 * never changed, but is replaced by a copy, and is shared by counting references.
 */
#ifndef RR_PKCS11_SESSION_OBJECT_H
#define RR_PKCS11_SESSION_OBJECT_H

#include "attributes.h"
#include "handles.h"

#include <sys/queue.h>

LIST_HEAD(rr_session_objects, rr_session_object);

struct rr_session_object {
    atomic_size_t references;
    struct rr_handles handle;
    LIST_ENTRY(rr_session_object) in_session, in_token;
    EVP_PKEY *public_key; /* NULL in a secret key */

    size_t size; /* of the allocation, in which the values follow */
    size_t count;
    CK_ATTRIBUTE attributes[];
};

/*
 * Each makes an object with one reference and no handle. `unwrapped` is NULL, or the value of a
 * secret key that the template lacks.
 */
CK_RV rr_session_object_new(struct rr_session_object **object, struct rr_template template,
                            const struct rr_bytes *unwrapped);
CK_RV rr_session_object_copy(struct rr_session_object **object,
                             const struct rr_session_object *original, struct rr_template changes,
                             enum rr_occasion occasion);

/* Takes NULL too. Wipes the values with the last reference. */
void rr_session_object_release(struct rr_session_object *object);

CK_RV rr_session_object_attribute(const struct rr_session_object *object, struct rr_value *value,
                                  CK_ATTRIBUTE_TYPE type);
bool rr_session_object_flag(const struct rr_session_object *object, CK_ATTRIBUTE_TYPE type);
bool rr_session_object_allows(const struct rr_session_object *object, CK_MECHANISM_TYPE mechanism);

/* A secret key's value, even if it is sensitive. */
struct rr_bytes rr_session_object_secret(const struct rr_session_object *object);

/* ---- The table, which has a reference to each object in it ----------------------------------- */

CK_RV rr_session_objects_add(struct rr_session_objects *owner, struct rr_session_object *object);

/* Each gives false if `present` is no longer in the table. */
bool rr_session_objects_replace(struct rr_session_object *present, struct rr_session_object *next);
bool rr_session_objects_remove(struct rr_session_object *present);

void rr_session_objects_destroy(struct rr_session_objects *owner);
void rr_session_objects_destroy_private(void);

/* Calls `visit`, under rr_tables_lock(), until it fails. */
CK_RV rr_session_objects_each(CK_RV (*visit)(void *, struct rr_session_object *), void *argument);

#endif
