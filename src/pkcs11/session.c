// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Sessions, and logging in and out. */
#include "call.h"

/* The standard would refuse a read-write session on this token, but OpenSSH opens no other kind. */
CK_RV C_OpenSession(CK_SLOT_ID slot_id, CK_FLAGS flags, void *application, CK_NOTIFY notify,
                    CK_SESSION_HANDLE *session)
{
    RR_ENTER(call, RR_SLOT, slot_id);

    (void)application;
    (void)notify;
    if (!session)
        return CKR_ARGUMENTS_BAD;
    if (!rr_token_is_present(call.token))
        return CKR_TOKEN_NOT_PRESENT;
    if (!(flags & CKF_SERIAL_SESSION))
        return CKR_SESSION_PARALLEL_NOT_SUPPORTED;
    rr_directory_read_ahead(&call.token->directory);
    return rr_session_open(session, flags & (CKF_SERIAL_SESSION | CKF_RW_SESSION));
}

static CK_RV close_session(CK_SESSION_HANDLE session, bool *ends_login)
{
    RR_ENTER(call, RR_SESSION, session);

    rr_session_close(call.session);
    *ends_login = rr_sessions_count() == 0 && rr_login_is_by_pin(&call.token->login);
    return CKR_OK;
}

static CK_RV log_out_if_unused(void)
{
    RR_ENTER(call, RR_SLOT_EXCLUSIVE, RR_SLOT_ID);

    if (rr_sessions_count() == 0)
        rr_token_log_out(call.token);
    return CKR_OK;
}

CK_RV C_CloseSession(CK_SESSION_HANDLE session)
{
    bool ends_login = false;

    RR_TRY(close_session(session, &ends_login));
    return ends_login ? log_out_if_unused() : CKR_OK;
}

CK_RV C_CloseAllSessions(CK_SLOT_ID slot_id)
{
    RR_ENTER(call, RR_SLOT_EXCLUSIVE, slot_id);

    if (!rr_token_is_present(call.token))
        return CKR_TOKEN_NOT_PRESENT;
    rr_sessions_close();
    rr_token_log_out(call.token);
    return CKR_OK;
}

CK_RV C_GetSessionInfo(CK_SESSION_HANDLE session, CK_SESSION_INFO *info)
{
    RR_ENTER(call, RR_SESSION, session);
    const bool may_write = call.session->flags & CKF_RW_SESSION;

    if (!info)
        return CKR_ARGUMENTS_BAD;
    *info = (CK_SESSION_INFO){.slotID = RR_SLOT_ID, .flags = call.session->flags};
    if (rr_login_awaits_pin(&call.token->login))
        info->state = may_write ? CKS_RW_PUBLIC_SESSION : CKS_RO_PUBLIC_SESSION;
    else
        info->state = may_write ? CKS_RW_USER_FUNCTIONS : CKS_RO_USER_FUNCTIONS;
    return CKR_OK;
}

CK_RV C_Login(CK_SESSION_HANDLE session, CK_USER_TYPE user_type, CK_UTF8CHAR *pin, CK_ULONG pin_len)
{
    RR_ENTER(call, RR_SESSION, session);

    if (user_type == CKU_CONTEXT_SPECIFIC) /* no key asks for it */
        return CKR_OPERATION_NOT_INITIALIZED;
    if (user_type != CKU_USER)
        return CKR_USER_TYPE_INVALID;
    return rr_login_with_pin(&call.token->login, pin, pin_len);
}

static CK_RV check_logout(CK_SESSION_HANDLE session, bool *ends_login)
{
    RR_ENTER(call, RR_SESSION, session);

    *ends_login = rr_login_is_by_pin(&call.token->login);
    return rr_login_hides_keys(&call.token->login) ? CKR_USER_NOT_LOGGED_IN : CKR_OK;
}

static CK_RV log_out(void)
{
    RR_ENTER(call, RR_SLOT_EXCLUSIVE, RR_SLOT_ID);

    rr_token_log_out(call.token);
    return CKR_OK;
}

/* Where no PIN opened the vault there is nothing to end, so other threads need not wait. */
CK_RV C_Logout(CK_SESSION_HANDLE session)
{
    bool ends_login = false;

    RR_TRY(check_logout(session, &ends_login));
    return ends_login ? log_out() : CKR_OK;
}
