/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Which object each handle stands for. No number is given out twice in a process, so a handle never
 * comes to mean another object. Every function needs rr_tables_lock().
 */
#ifndef RR_PKCS11_HANDLES_H
#define RR_PKCS11_HANDLES_H

#include "pkcs11/common.h"

/* Consecutive handles for objects of one class. It lies in its owner, which is one of the two. */
struct rr_handles {
    CK_OBJECT_HANDLE first; /* 0 until it is added */
    size_t count;
    CK_OBJECT_CLASS class;
    struct rr_key_files *files;
    struct rr_session_object *stored;
};

/* Gives it new numbers. False if memory runs out. */
bool rr_handles_add(struct rr_handles *handles);

/* Does nothing to a range that is not in the table. */
void rr_handles_remove(const struct rr_handles *handles);

/* `to` takes over the numbers of `from`, which must be in the table. */
void rr_handles_move(struct rr_handles *to, const struct rr_handles *from);

const struct rr_handles *rr_handles_find(CK_OBJECT_HANDLE handle);

#endif
