// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * The module's entry point, and the list of its functions.
 *
 * docs/pkcs11.md gives the departures from PKCS#11 2.40 that a user meets. These are the rest:
 *
 * - Read-write sessions open on a write-protected token, since OpenSSH opens no other kind.
 * - There is no security officer, since nothing can be changed.
 * - A search by ID alone finds one name of a key, and with a label the key's plain ID matches too,
 *   so that a stored ID outlasts a copy of the key.
 * - Single-part mechanisms take parts, a NULL mechanism ends an operation, OAEP's `source` may be 0
 *   without a label, and RSA ignores a needless parameter. Clients try these.
 * - As in SoftHSM, a key's usage flag is tested before its type, a certificate counts as an unfit
 *   key, and another class's attribute as an unknown one.
 * - C_Login can give CKR_FUNCTION_REJECTED, and wrapping or unwrapping
 *   CKR_KEY_FUNCTION_NOT_PERMITTED, since no listed code names the cause.
 * - A private RSA key has an attribute for its size, and an import may state a size, if correctly.
 * - A session's key may claim uses that the token lacks, and a secret key an unknown type, since
 *   the token only holds it for the client.
 * - CKA_WRAP_TEMPLATE and CKA_UNWRAP_TEMPLATE must be empty: the token would not enforce them.
 */
#include "call.h"

/* We lock with pthreads whatever the caller asks, since libp11 passes nothing in a forked child. */
CK_RV C_Initialize(void *init_args)
{
    const CK_C_INITIALIZE_ARGS *given = init_args;

    if (given) {
        const int callbacks = !!given->CreateMutex + !!given->DestroyMutex + !!given->LockMutex +
                              !!given->UnlockMutex;

        if (given->pReserved || (callbacks != 0 && callbacks != 4))
            return CKR_ARGUMENTS_BAD;
        if (callbacks && !(given->flags & CKF_OS_LOCKING_OK))
            return CKR_CANT_LOCK;
    }
    return rr_initialize();
}

CK_RV C_Finalize(void *reserved)
{
    return reserved ? CKR_ARGUMENTS_BAD : rr_finalize();
}

/*
 * Each of these stands for functions of many types, whose first argument is the same: on x86-64 a
 * callee may ignore the others.
 */
#define REFUSE(function, refusal) .function = (CK_##function)(void (*)(void))(refusal)

static CK_RV refuse(enum rr_access access, CK_ULONG id, CK_RV reason)
{
    RR_ENTER(call, access, id);

    return reason;
}

static CK_RV write_protected(CK_SESSION_HANDLE session)
{
    return refuse(RR_SESSION, session, CKR_TOKEN_WRITE_PROTECTED);
}

static CK_RV slot_write_protected(CK_SLOT_ID slot_id)
{
    return refuse(RR_SLOT, slot_id, CKR_TOKEN_WRITE_PROTECTED);
}

static CK_RV no_mechanism(CK_SESSION_HANDLE session)
{
    return refuse(RR_SESSION, session, CKR_MECHANISM_INVALID);
}

static CK_RV not_parallel(CK_SESSION_HANDLE session)
{
    return refuse(RR_SESSION, session, CKR_FUNCTION_NOT_PARALLEL);
}

static CK_RV not_supported(CK_SESSION_HANDLE session)
{
    return refuse(RR_SESSION, session, CKR_FUNCTION_NOT_SUPPORTED);
}

static CK_RV no_slot_events(void)
{
    return refuse(RR_SLOT, RR_SLOT_ID, CKR_FUNCTION_NOT_SUPPORTED);
}

/* The exported name might resolve to another module's function, so the list has a private one. */
static CK_RV get_function_list(CK_FUNCTION_LIST **function_list);

static CK_FUNCTION_LIST functions = {
    .version = RR_CRYPTOKI_VERSION,
    .C_Initialize = C_Initialize,
    .C_Finalize = C_Finalize,
    .C_GetInfo = C_GetInfo,
    .C_GetFunctionList = get_function_list,
    .C_GetSlotList = C_GetSlotList,
    .C_GetSlotInfo = C_GetSlotInfo,
    .C_GetTokenInfo = C_GetTokenInfo,
    .C_GetMechanismList = C_GetMechanismList,
    .C_GetMechanismInfo = C_GetMechanismInfo,
    .C_OpenSession = C_OpenSession,
    .C_CloseSession = C_CloseSession,
    .C_CloseAllSessions = C_CloseAllSessions,
    .C_GetSessionInfo = C_GetSessionInfo,
    .C_Login = C_Login,
    .C_Logout = C_Logout,
    .C_CreateObject = C_CreateObject,
    .C_CopyObject = C_CopyObject,
    .C_DestroyObject = C_DestroyObject,
    .C_SetAttributeValue = C_SetAttributeValue,
    .C_GetObjectSize = C_GetObjectSize,
    .C_GetAttributeValue = C_GetAttributeValue,
    .C_FindObjectsInit = C_FindObjectsInit,
    .C_FindObjects = C_FindObjects,
    .C_FindObjectsFinal = C_FindObjectsFinal,
    .C_EncryptInit = C_EncryptInit,
    .C_Encrypt = C_Encrypt,
    .C_EncryptUpdate = C_EncryptUpdate,
    .C_EncryptFinal = C_EncryptFinal,
    .C_DecryptInit = C_DecryptInit,
    .C_Decrypt = C_Decrypt,
    .C_DecryptUpdate = C_DecryptUpdate,
    .C_DecryptFinal = C_DecryptFinal,
    .C_DigestInit = C_DigestInit,
    .C_Digest = C_Digest,
    .C_DigestUpdate = C_DigestUpdate,
    .C_DigestFinal = C_DigestFinal,
    .C_SignInit = C_SignInit,
    .C_Sign = C_Sign,
    .C_SignUpdate = C_SignUpdate,
    .C_SignFinal = C_SignFinal,
    .C_VerifyInit = C_VerifyInit,
    .C_Verify = C_Verify,
    .C_VerifyUpdate = C_VerifyUpdate,
    .C_VerifyFinal = C_VerifyFinal,
    .C_WrapKey = C_WrapKey,
    .C_UnwrapKey = C_UnwrapKey,
    .C_SeedRandom = C_SeedRandom,
    .C_GenerateRandom = C_GenerateRandom,
    REFUSE(C_InitToken, slot_write_protected),
    REFUSE(C_InitPIN, write_protected),
    REFUSE(C_SetPIN, write_protected),
    REFUSE(C_GenerateKey, no_mechanism),
    REFUSE(C_GenerateKeyPair, no_mechanism),
    REFUSE(C_DeriveKey, no_mechanism),
    REFUSE(C_GetFunctionStatus, not_parallel),
    REFUSE(C_CancelFunction, not_parallel),
    REFUSE(C_GetOperationState, not_supported),
    REFUSE(C_SetOperationState, not_supported),
    REFUSE(C_DigestKey, not_supported),
    REFUSE(C_SignRecoverInit, not_supported),
    REFUSE(C_SignRecover, not_supported),
    REFUSE(C_VerifyRecoverInit, not_supported),
    REFUSE(C_VerifyRecover, not_supported),
    REFUSE(C_DigestEncryptUpdate, not_supported),
    REFUSE(C_DecryptDigestUpdate, not_supported),
    REFUSE(C_SignEncryptUpdate, not_supported),
    REFUSE(C_DecryptVerifyUpdate, not_supported),
    REFUSE(C_WaitForSlotEvent, no_slot_events),
};

static CK_RV get_function_list(CK_FUNCTION_LIST **function_list)
{
    if (!function_list)
        return CKR_ARGUMENTS_BAD;
    *function_list = &functions;
    return CKR_OK;
}

REGRSA_API CK_RV C_GetFunctionList(CK_FUNCTION_LIST **function_list)
{
    return get_function_list(function_list);
}
