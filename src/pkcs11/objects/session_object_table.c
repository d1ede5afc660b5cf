// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The session objects that exist. Every session sees them all. */
#include "session_object.h"

static struct rr_session_objects all = LIST_HEAD_INITIALIZER(all);

static bool is_in_table(const struct rr_session_object *object)
{
    return rr_handles_find(object->handle.first) == &object->handle;
}

static void unlink_object(struct rr_session_object *object)
{
    rr_handles_remove(&object->handle);
    LIST_REMOVE(object, in_session);
    LIST_REMOVE(object, in_token);
}

CK_RV rr_session_objects_add(struct rr_session_objects *owner, struct rr_session_object *object)
{
    rr_tables_lock();
    const bool is_added = rr_handles_add(&object->handle);
    if (is_added) {
        object->references++;
        LIST_INSERT_HEAD(owner, object, in_session);
        LIST_INSERT_HEAD(&all, object, in_token);
    }
    rr_tables_unlock();
    return is_added ? CKR_OK : CKR_HOST_MEMORY;
}

bool rr_session_objects_replace(struct rr_session_object *present, struct rr_session_object *next)
{
    rr_tables_lock();
    const bool is_present = is_in_table(present);
    if (is_present && next) {
        next->references++;
        rr_handles_move(&next->handle, &present->handle);
        LIST_INSERT_AFTER(present, next, in_session);
        LIST_INSERT_AFTER(present, next, in_token);
    }
    if (is_present)
        unlink_object(present);
    rr_tables_unlock();
    if (is_present)
        rr_session_object_release(present);
    return is_present;
}

bool rr_session_objects_remove(struct rr_session_object *present)
{
    return rr_session_objects_replace(present, NULL);
}

void rr_session_objects_destroy(struct rr_session_objects *owner)
{
    for (;;) {
        rr_tables_lock();
        struct rr_session_object *object = LIST_FIRST(owner);
        if (object)
            unlink_object(object);
        rr_tables_unlock();
        if (!object)
            return;
        rr_session_object_release(object);
    }
}

/* A logout has exclusive access, so the list needs no lock. */
void rr_session_objects_destroy_private(void)
{
    for (struct rr_session_object *object = LIST_FIRST(&all), *next; object; object = next) {
        next = LIST_NEXT(object, in_token);
        if (rr_session_object_flag(object, CKA_PRIVATE))
            rr_session_objects_remove(object);
    }
}

CK_RV rr_session_objects_each(CK_RV (*visit)(void *, struct rr_session_object *), void *argument)
{
    CK_RV result = CKR_OK;

    rr_tables_lock();
    for (struct rr_session_object *object = LIST_FIRST(&all); object && result == CKR_OK;
         object = LIST_NEXT(object, in_token))
        result = visit(argument, object);
    rr_tables_unlock();
    return result;
}
