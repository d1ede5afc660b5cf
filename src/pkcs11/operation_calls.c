// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The standard's functions that sign, verify, encrypt, decrypt and digest, whole or in parts. */
#include "call.h"

#define BYTES(data, length) ((struct rr_bytes){data, length})

static CK_RV begin(CK_SESSION_HANDLE session, enum rr_operation_kind kind,
                   const CK_MECHANISM *request, CK_OBJECT_HANDLE key)
{
    RR_ENTER(call, RR_SESSION, session);
    struct rr_operation **operation = &call.session->operations[kind];

    if (request)
        return *operation ? CKR_OPERATION_ACTIVE
                          : rr_operation_begin(operation, call.token, kind, request, key);
    if (!*operation)
        return CKR_ARGUMENTS_BAD;
    rr_operation_end(operation); /* how PKCS#11 3.0 abandons an operation */
    return CKR_OK;
}

static CK_RV update(CK_SESSION_HANDLE session, enum rr_operation_kind kind, struct rr_bytes part)
{
    RR_ENTER(call, RR_SESSION, session);
    struct rr_operation **operation = &call.session->operations[kind];

    if (!*operation)
        return CKR_OPERATION_NOT_INITIALIZED;

    const CK_RV result = rr_operation_update(*operation, part);
    if (result != CKR_OK)
        rr_operation_end(operation);
    return result;
}

/* All the output comes at the end. With no buffer, the caller is only asking for its length. */
static CK_RV update_cipher(CK_SESSION_HANDLE session, enum rr_operation_kind kind,
                           struct rr_bytes part, const CK_BYTE *out, CK_ULONG *out_len)
{
    if (!out_len)
        return update(session, kind, BYTES(NULL, 1)); /* which is refused, and ends it */
    *out_len = 0;
    return update(session, kind, out ? part : BYTES(NULL, 0));
}

/* A question about the length leaves the operation as it was. Any other answer ends it. */
static CK_RV finish(CK_SESSION_HANDLE session, enum rr_operation_kind kind,
                    const struct rr_bytes *whole, CK_BYTE *out, CK_ULONG *out_len)
{
    RR_ENTER(call, RR_SESSION, session);
    struct rr_operation **operation = &call.session->operations[kind];

    if (!*operation)
        return CKR_OPERATION_NOT_INITIALIZED;

    const CK_RV result = rr_operation_output(*operation, call.token, out, out_len, whole);
    if (result != CKR_BUFFER_TOO_SMALL && (out || result != CKR_OK))
        rr_operation_end(operation);
    return result;
}

static CK_RV verify(CK_SESSION_HANDLE session, const struct rr_bytes *whole,
                    struct rr_bytes signature)
{
    RR_ENTER(call, RR_SESSION, session);
    struct rr_operation **operation = &call.session->operations[RR_VERIFY];

    if (!*operation)
        return CKR_OPERATION_NOT_INITIALIZED;

    const CK_RV result = rr_operation_verify(*operation, whole, signature);
    rr_operation_end(operation);
    return result;
}

// NOLINTBEGIN(readability-non-const-parameter): the standard's types have no const

CK_RV C_SignInit(CK_SESSION_HANDLE session, CK_MECHANISM *mechanism, CK_OBJECT_HANDLE key)
{
    return begin(session, RR_SIGN, mechanism, key);
}

CK_RV C_Sign(CK_SESSION_HANDLE session, CK_BYTE *data, CK_ULONG data_len, CK_BYTE *signature,
             CK_ULONG *signature_len)
{
    return finish(session, RR_SIGN, &BYTES(data, data_len), signature, signature_len);
}

CK_RV C_SignUpdate(CK_SESSION_HANDLE session, CK_BYTE *part, CK_ULONG part_len)
{
    return update(session, RR_SIGN, BYTES(part, part_len));
}

CK_RV C_SignFinal(CK_SESSION_HANDLE session, CK_BYTE *signature, CK_ULONG *signature_len)
{
    return finish(session, RR_SIGN, NULL, signature, signature_len);
}

CK_RV C_VerifyInit(CK_SESSION_HANDLE session, CK_MECHANISM *mechanism, CK_OBJECT_HANDLE key)
{
    return begin(session, RR_VERIFY, mechanism, key);
}

CK_RV C_Verify(CK_SESSION_HANDLE session, CK_BYTE *data, CK_ULONG data_len, CK_BYTE *signature,
               CK_ULONG signature_len)
{
    return verify(session, &BYTES(data, data_len), BYTES(signature, signature_len));
}

CK_RV C_VerifyUpdate(CK_SESSION_HANDLE session, CK_BYTE *part, CK_ULONG part_len)
{
    return update(session, RR_VERIFY, BYTES(part, part_len));
}

CK_RV C_VerifyFinal(CK_SESSION_HANDLE session, CK_BYTE *signature, CK_ULONG signature_len)
{
    return verify(session, NULL, BYTES(signature, signature_len));
}

CK_RV C_EncryptInit(CK_SESSION_HANDLE session, CK_MECHANISM *mechanism, CK_OBJECT_HANDLE key)
{
    return begin(session, RR_ENCRYPT, mechanism, key);
}

CK_RV C_Encrypt(CK_SESSION_HANDLE session, CK_BYTE *data, CK_ULONG data_len,
                CK_BYTE *encrypted_data, CK_ULONG *encrypted_data_len)
{
    return finish(session, RR_ENCRYPT, &BYTES(data, data_len), encrypted_data, encrypted_data_len);
}

CK_RV C_EncryptUpdate(CK_SESSION_HANDLE session, CK_BYTE *part, CK_ULONG part_len,
                      CK_BYTE *encrypted_part, CK_ULONG *encrypted_part_len)
{
    return update_cipher(session, RR_ENCRYPT, BYTES(part, part_len), encrypted_part,
                         encrypted_part_len);
}

CK_RV C_EncryptFinal(CK_SESSION_HANDLE session, CK_BYTE *last_encrypted_part,
                     CK_ULONG *last_encrypted_part_len)
{
    return finish(session, RR_ENCRYPT, NULL, last_encrypted_part, last_encrypted_part_len);
}

CK_RV C_DecryptInit(CK_SESSION_HANDLE session, CK_MECHANISM *mechanism, CK_OBJECT_HANDLE key)
{
    return begin(session, RR_DECRYPT, mechanism, key);
}

CK_RV C_Decrypt(CK_SESSION_HANDLE session, CK_BYTE *encrypted_data, CK_ULONG encrypted_data_len,
                CK_BYTE *data, CK_ULONG *data_len)
{
    return finish(session, RR_DECRYPT, &BYTES(encrypted_data, encrypted_data_len), data, data_len);
}

CK_RV C_DecryptUpdate(CK_SESSION_HANDLE session, CK_BYTE *encrypted_part,
                      CK_ULONG encrypted_part_len, CK_BYTE *part, CK_ULONG *part_len)
{
    return update_cipher(session, RR_DECRYPT, BYTES(encrypted_part, encrypted_part_len), part,
                         part_len);
}

CK_RV C_DecryptFinal(CK_SESSION_HANDLE session, CK_BYTE *last_part, CK_ULONG *last_part_len)
{
    return finish(session, RR_DECRYPT, NULL, last_part, last_part_len);
}

CK_RV C_DigestInit(CK_SESSION_HANDLE session, CK_MECHANISM *mechanism)
{
    return begin(session, RR_DIGEST, mechanism, CK_INVALID_HANDLE);
}

CK_RV C_Digest(CK_SESSION_HANDLE session, CK_BYTE *data, CK_ULONG data_len, CK_BYTE *digest,
               CK_ULONG *digest_len)
{
    return finish(session, RR_DIGEST, &BYTES(data, data_len), digest, digest_len);
}

CK_RV C_DigestUpdate(CK_SESSION_HANDLE session, CK_BYTE *part, CK_ULONG part_len)
{
    return update(session, RR_DIGEST, BYTES(part, part_len));
}

CK_RV C_DigestFinal(CK_SESSION_HANDLE session, CK_BYTE *digest, CK_ULONG *digest_len)
{
    return finish(session, RR_DIGEST, NULL, digest, digest_len);
}

// NOLINTEND(readability-non-const-parameter)
