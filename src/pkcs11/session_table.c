// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "session_table.h"

#include <stdlib.h>
#include <string.h>

/* A handle is an index and a serial number, so that a closed one is not soon valid again. */
enum { SERIAL_NUMBERS = INT32_MAX / RR_MAX_SESSIONS };

/* Filled from the start. A structure is reused, and freed only by rr_sessions_free(). */
static struct rr_session *_Atomic sessions[RR_MAX_SESSIONS];
static size_t allocated;
static struct rr_session *first_free;

static atomic_size_t open_count;
static atomic_uint serial_number;

static CK_RV add_free_structure(void)
{
    if (allocated == RR_MAX_SESSIONS)
        return CKR_SESSION_COUNT;
    first_free = calloc(1, sizeof(*first_free));
    if (!first_free)
        return CKR_HOST_MEMORY;
    pthread_mutex_init(&first_free->mutex, NULL);
    first_free->index = allocated;
    sessions[allocated++] = first_free;
    return CKR_OK;
}

CK_RV rr_session_open(CK_SESSION_HANDLE *handle, CK_FLAGS flags)
{
    const CK_SESSION_HANDLE serial = 1 + serial_number++ % SERIAL_NUMBERS;

    rr_tables_lock();
    const CK_RV result = first_free ? CKR_OK : add_free_structure();
    if (result == CKR_OK) {
        struct rr_session *session = first_free;

        first_free = session->next_free;
        session->flags = flags;
        session->handle = *handle = serial * RR_MAX_SESSIONS + session->index;
        open_count++;
    }
    rr_tables_unlock();
    return result;
}

struct rr_session *rr_session_lock(CK_SESSION_HANDLE handle)
{
    struct rr_session *session = handle ? sessions[handle % RR_MAX_SESSIONS] : NULL;

    if (!session)
        return NULL;
    pthread_mutex_lock(&session->mutex);
    if (session->handle == handle)
        return session;
    rr_session_unlock(session);
    return NULL;
}

void rr_session_unlock(struct rr_session *session)
{
    pthread_mutex_unlock(&session->mutex);
}

void rr_session_close(struct rr_session *session)
{
    for (int kind = 0; kind < RR_SESSION_OPERATIONS; kind++)
        rr_operation_end(&session->operations[kind]);
    rr_session_objects_destroy(&session->objects);
    free(session->search.found);
    session->search = (struct rr_search){0};

    rr_tables_lock();
    session->handle = 0;
    session->next_free = first_free;
    first_free = session;
    open_count--;
    rr_tables_unlock();
}

size_t rr_sessions_count(void)
{
    return open_count;
}

void rr_sessions_close(void)
{
    for (size_t i = 0; i < allocated; i++)
        if (sessions[i]->handle)
            rr_session_close(sessions[i]);
}

void rr_sessions_free(void)
{
    rr_sessions_close();
    first_free = NULL;
    while (allocated > 0)
        free(atomic_exchange(&sessions[--allocated], NULL));
}

void rr_sessions_after_fork(void)
{
    for (size_t i = 0; i < allocated; i++) {
        struct rr_session *session = sessions[i];

        if (pthread_mutex_trylock(&session->mutex) == 0) {
            rr_session_unlock(session);
        } else {
            pthread_mutex_init(&session->mutex, NULL);
            memset(session->operations, 0, sizeof(session->operations));
            session->search = (struct rr_search){0};
        }
    }
}
