// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* What the module says of itself, its one slot, its token and its mechanisms. */
#include "call.h"
#include "key_type.h"

#include <string.h>

#define NAME "regrsa"
#define VERSION                                                                                    \
    {                                                                                              \
        REGRSA_VERSION_MAJOR, REGRSA_VERSION_MINOR                                                 \
    }
#define SET_TEXT(field, text) set_text(field, sizeof(field), text)

/* The standard's strings are padded with blanks, and have no terminator. */
static void set_text(CK_UTF8CHAR *field, size_t size, const char *text)
{
    memset(field, ' ', size);
    memcpy(field, text, strnlen(text, size));
}

CK_RV C_GetInfo(CK_INFO *info)
{
    RR_ENTER(call, RR_SLOT, RR_SLOT_ID);

    if (!info)
        return CKR_ARGUMENTS_BAD;
    *info = (CK_INFO){.cryptokiVersion = RR_CRYPTOKI_VERSION, .libraryVersion = VERSION};
    SET_TEXT(info->manufacturerID, NAME);
    SET_TEXT(info->libraryDescription, "RSA in CPU registers");
    return CKR_OK;
}

CK_RV C_GetSlotList(CK_BBOOL token_present, CK_SLOT_ID *slot_list, CK_ULONG *count)
{
    RR_ENTER(call, RR_SLOT, RR_SLOT_ID);

    RR_TRY(rr_offer_length(slot_list, count, rr_token_is_present(call.token) || !token_present));
    if (slot_list && *count)
        *slot_list = RR_SLOT_ID;
    return CKR_OK;
}

CK_RV C_GetSlotInfo(CK_SLOT_ID slot_id, CK_SLOT_INFO *info)
{
    RR_ENTER(call, RR_SLOT, slot_id);

    if (!info)
        return CKR_ARGUMENTS_BAD;
    *info = (CK_SLOT_INFO){.firmwareVersion = VERSION};
    if (rr_token_is_present(call.token))
        info->flags |= CKF_TOKEN_PRESENT;
    if (call.token->was_absent) /* otherwise clients would poll a slot that cannot change */
        info->flags |= CKF_REMOVABLE_DEVICE;
    SET_TEXT(info->slotDescription, "regrsa's key directory");
    SET_TEXT(info->manufacturerID, NAME);
    return CKR_OK;
}

/* Tools write the model and the serial number into URIs, so those are the same everywhere. */
CK_RV C_GetTokenInfo(CK_SLOT_ID slot_id, CK_TOKEN_INFO *info)
{
    RR_ENTER(call, RR_SLOT, slot_id);

    if (!info)
        return CKR_ARGUMENTS_BAD;
    if (!rr_token_is_present(call.token))
        return CKR_TOKEN_NOT_PRESENT;
    *info = (CK_TOKEN_INFO){
        .flags = CKF_RNG | CKF_TOKEN_INITIALIZED | CKF_USER_PIN_INITIALIZED | CKF_WRITE_PROTECTED,
        .ulMaxSessionCount = RR_MAX_SESSIONS,
        .ulSessionCount = rr_sessions_count(),
        .ulMaxRwSessionCount = RR_MAX_SESSIONS,
        .ulRwSessionCount = CK_UNAVAILABLE_INFORMATION,
        .ulMaxPinLen = REGRSA_MAX_PASSPHRASE_SIZE,
        .ulMinPinLen = 1,
        .ulTotalPublicMemory = CK_UNAVAILABLE_INFORMATION,
        .ulFreePublicMemory = CK_UNAVAILABLE_INFORMATION,
        .ulTotalPrivateMemory = CK_UNAVAILABLE_INFORMATION,
        .ulFreePrivateMemory = CK_UNAVAILABLE_INFORMATION,
        .firmwareVersion = VERSION,
    };
    if (rr_login_needs_pin(&call.token->login) || rr_login_awaits_pin(&call.token->login))
        info->flags |= CKF_LOGIN_REQUIRED;
    SET_TEXT(info->label, REGRSA_TOKEN_LABEL);
    SET_TEXT(info->manufacturerID, NAME);
    SET_TEXT(info->model, NAME);
    SET_TEXT(info->serialNumber, "1");
    SET_TEXT(info->utcTime, "");
    return CKR_OK;
}

CK_RV C_GetMechanismList(CK_SLOT_ID slot_id, CK_MECHANISM_TYPE *mechanism_list, CK_ULONG *count)
{
    RR_ENTER(call, RR_SLOT, slot_id);
    CK_MECHANISM_TYPE all[RR_MAX_MECHANISMS];

    if (!rr_token_is_present(call.token))
        return CKR_TOKEN_NOT_PRESENT;
    RR_TRY(rr_offer_length(mechanism_list, count, rr_mechanisms_list(all)));
    if (mechanism_list)
        memcpy(mechanism_list, all, *count * sizeof(*all));
    return CKR_OK;
}

CK_RV C_GetMechanismInfo(CK_SLOT_ID slot_id, CK_MECHANISM_TYPE type, CK_MECHANISM_INFO *info)
{
    RR_ENTER(call, RR_SLOT, slot_id);
    const struct rr_token_key_type *key_type;
    const struct rr_mechanism *mechanism = rr_mechanism_find(&key_type, type);

    if (!info)
        return CKR_ARGUMENTS_BAD;
    if (!rr_token_is_present(call.token))
        return CKR_TOKEN_NOT_PRESENT;
    if (!mechanism)
        return CKR_MECHANISM_INVALID;
    *info = (CK_MECHANISM_INFO){.flags = mechanism->uses};
    if (key_type) {
        info->ulMinKeySize = key_type->min_bits;
        info->ulMaxKeySize = key_type->max_bits;
    }
    return CKR_OK;
}
