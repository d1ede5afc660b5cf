/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * How a call gets at the token and its session. Calls share one read-write lock, which only those
 * that take things away hold exclusively; a session has a mutex besides. libcrypto may load
 * openssl.cnf inside any call, and an engine named there may call the module again, so calls nest.
 */
#ifndef RR_PKCS11_CALL_H
#define RR_PKCS11_CALL_H

#include "session_table.h"
#include "token.h"

enum rr_access { RR_SLOT, RR_SESSION, RR_SLOT_EXCLUSIVE };

struct rr_call {
    struct rr_token *token;
    struct rr_session *session;
    int saved_errno;
    int saved_cancel_state;
};

/*
 * Declares `call`, or returns an error from the function. `id` is a slot's or a session's. Until
 * the function returns, the thread cannot be cancelled; errno is then put back.
 */
#define RR_ENTER(call, access, id)                                                                 \
    __attribute__((cleanup(rr_leave))) struct rr_call call;                                        \
    RR_TRY(rr_enter(&(call), access, id))

CK_RV rr_enter(struct rr_call *call, enum rr_access access, CK_ULONG id);
void rr_leave(struct rr_call *call);

CK_RV rr_initialize(void);
CK_RV rr_finalize(void);

#endif
