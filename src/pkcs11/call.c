// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "call.h"

#include <errno.h>

/* Otherwise a logout would wait for as long as other threads go on signing. */
#define WRITERS_FIRST PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP

static pthread_rwlock_t calls_lock = WRITERS_FIRST;
static _Thread_local unsigned int call_depth;
static struct rr_token *_Atomic token;

/* A forked child cannot read the files again, so its first C_Finalize only sets the token aside. */
static atomic_bool is_inherited;
static struct rr_token *_Atomic set_aside;

CK_RV rr_enter(struct rr_call *call, enum rr_access access, CK_ULONG id)
{
    const bool is_nested = call_depth++ > 0;

    *call = (struct rr_call){.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call->saved_cancel_state);
    if (is_nested && access == RR_SLOT_EXCLUSIVE)
        return CKR_FUNCTION_FAILED;
    if (access == RR_SLOT_EXCLUSIVE)
        pthread_rwlock_wrlock(&calls_lock);
    else if (!is_nested)
        pthread_rwlock_rdlock(&calls_lock);

    call->token = token;
    if (!call->token)
        return CKR_CRYPTOKI_NOT_INITIALIZED;
    if (access != RR_SESSION)
        return id == RR_SLOT_ID ? CKR_OK : CKR_SLOT_ID_INVALID;
    call->session = rr_session_lock(id);
    return call->session ? CKR_OK : CKR_SESSION_HANDLE_INVALID;
}

void rr_leave(struct rr_call *call)
{
    if (call->session)
        rr_session_unlock(call->session);
    if (--call_depth == 0)
        pthread_rwlock_unlock(&calls_lock);
    pthread_setcancelstate(call->saved_cancel_state, NULL);
    errno = call->saved_errno;
}

/* The parent's other threads are gone, and whatever one of them was changing is abandoned. */
static void after_fork_in_child(void)
{
    rr_tables_unlock();
    calls_lock = (pthread_rwlock_t)WRITERS_FIRST;
    rr_sessions_after_fork();
    rr_login_after_fork();
    is_inherited = token != NULL;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(rr_tables_lock, rr_tables_unlock, after_fork_in_child);
}

CK_RV rr_initialize(void)
{
    if (atomic_exchange(&is_inherited, false)) {
        token->login.expects_second_login = true;
        return CKR_OK;
    }
    if (token)
        return CKR_CRYPTOKI_ALREADY_INITIALIZED;

    struct rr_token *made = atomic_exchange(&set_aside, NULL);
    if (!made)
        made = rr_token_new();
    if (!made)
        return CKR_HOST_MEMORY;
    if (atomic_compare_exchange_strong(&token, &(struct rr_token *){NULL}, made))
        return CKR_OK;
    rr_token_free(made);
    return CKR_CRYPTOKI_ALREADY_INITIALIZED;
}

CK_RV rr_finalize(void)
{
    RR_ENTER(call, RR_SLOT_EXCLUSIVE, RR_SLOT_ID);

    token = NULL;
    rr_sessions_free();
    if (atomic_exchange(&is_inherited, false)) {
        call.token->login.expects_second_login = true;
        set_aside = call.token;
    } else {
        rr_token_free(call.token);
    }
    return CKR_OK;
}
