/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The open sessions. Opening, finding and closing one take constant time. */
#ifndef RR_PKCS11_SESSION_TABLE_H
#define RR_PKCS11_SESSION_TABLE_H

#include "objects/session_object.h"
#include "operation.h"

#include <pthread.h>

enum { RR_MAX_SESSIONS = 1 << 18 };

struct rr_search {
    bool is_active;
    CK_OBJECT_HANDLE *found;
    size_t count, capacity, delivered;
};

struct rr_session {
    pthread_mutex_t mutex;
    _Atomic CK_SESSION_HANDLE handle; /* 0 while the structure is free */
    CK_FLAGS flags;
    struct rr_search search;
    struct rr_operation *operations[RR_SESSION_OPERATIONS]; /* NULL where none is active */
    struct rr_session_objects objects;

    size_t index;
    struct rr_session *next_free;
};

CK_RV rr_session_open(CK_SESSION_HANDLE *handle, CK_FLAGS flags);

/* NULL if the handle is not that of an open session. */
struct rr_session *rr_session_lock(CK_SESSION_HANDLE handle);
void rr_session_unlock(struct rr_session *session);

/* Of a locked session, which the caller must still unlock. */
void rr_session_close(struct rr_session *session);

size_t rr_sessions_count(void);

/* These need exclusive access. */
void rr_sessions_close(void);
void rr_sessions_free(void);
void rr_sessions_after_fork(void);

#endif
