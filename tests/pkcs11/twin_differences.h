// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Where regrsa's token may answer otherwise than SoftHSM 2.6, and why.
#pragma once

#include <p11-kit/pkcs11.h>

#include <set>
#include <vector>

namespace pkcs11_test
{

struct Case {
    const char *calls;             // a regular expression for twin_test.cpp's description of a call
    std::set<CK_RV> ours, softhsm; // where both sides give the same code, their outputs differ
};

struct Difference {
    const char *reason;
    std::vector<Case> cases;
};

inline const Difference differences[] = {
    {"The token's own objects are files, which the module does not write.",
     {{"GetAttributeValue (private|public|certificate) CKA_(MODIFIABLE|COPYABLE|DESTROYABLE) .*",
       {CKR_OK},
       {CKR_OK}},
      {"CopyObject (private|public|certificate) .*",
       {CKR_ACTION_PROHIBITED},
       {CKR_OK, CKR_ATTRIBUTE_READ_ONLY, CKR_ATTRIBUTE_TYPE_INVALID,
        CKR_ATTRIBUTE_VALUE_INVALID}}}},
    {"regrsa works out attributes that SoftHSM leaves empty, or lacks, unless it is told them.",
     {{"GetAttributeValue (\\w+ CKA_PUBLIC_KEY_INFO|(private|public) "
       "CKA_ALLOWED_MECHANISMS|certificate CKA_CERTIFICATE_CATEGORY) .*",
       {CKR_OK},
       {CKR_OK}},
      {"GetAttributeValue private CKA_MODULUS_BITS .*", {CKR_OK}, {CKR_ATTRIBUTE_TYPE_INVALID}}}},
    {"Neither token has C_SignRecover or C_VerifyRecover, and regrsa's keys say so.",
     {{"GetAttributeValue \\w+ CKA_(SIGN|VERIFY)_RECOVER .*", {CKR_OK}, {CKR_OK}}}},
    {"A secret key's check value is optional, and needs a cipher that the token lacks.",
     {{"GetAttributeValue secret CKA_CHECK_VALUE .*", {CKR_OK}, {CKR_OK}}}},
    {"The standard lets a copy be made unmodifiable, and a sensitive key be made so again.",
     {{"CopyObject \\w+ unmodifiable|SetAttributeValue secret sensitive",
       {CKR_OK},
       {CKR_ATTRIBUTE_READ_ONLY}}}},
    {"SoftHSM has OAEP with SHA-1 only.",
     {{"(EncryptInit|DecryptInit|WrapKey) OAEP_SHA256 .*",
       {CKR_OK, CKR_BUFFER_TOO_SMALL},
       {CKR_ARGUMENTS_BAD}}}},
    {"regrsa takes the input of any mechanism in parts.",
     {{"(En|De)crypt(Update|Final) .*",
       {CKR_OK, CKR_BUFFER_TOO_SMALL, CKR_DATA_LEN_RANGE, CKR_ENCRYPTED_DATA_LEN_RANGE},
       {CKR_FUNCTION_NOT_SUPPORTED}},
      {"Sign(Update|Final) (PKCS|PSS|X_509) .*",
       {CKR_OK, CKR_BUFFER_TOO_SMALL, CKR_DATA_LEN_RANGE},
       {CKR_OPERATION_NOT_INITIALIZED}}}},
    {"The standard forbids a single-part call after a part. SoftHSM has another code, or none.",
     {{"Sign .* after a part", {CKR_OPERATION_ACTIVE}, {CKR_OPERATION_NOT_INITIALIZED}},
      {"Digest .* after a part", {CKR_OPERATION_ACTIVE}, {CKR_OK, CKR_BUFFER_TOO_SMALL}}}},
    {"regrsa needs room only for the message, where SoftHSM first asks for the modulus's length.",
     {{"Decrypt .* short.*",
       {CKR_BUFFER_TOO_SMALL, CKR_ENCRYPTED_DATA_LEN_RANGE},
       {CKR_BUFFER_TOO_SMALL}}}},
    {"regrsa gives the standard's code for bad input, and SoftHSM a general one.",
     {{"(Sign|Encrypt) .*", {CKR_DATA_LEN_RANGE, CKR_DATA_INVALID}, {CKR_GENERAL_ERROR}},
      {"Decrypt .*",
       {CKR_ENCRYPTED_DATA_LEN_RANGE, CKR_ENCRYPTED_DATA_INVALID},
       {CKR_GENERAL_ERROR}},
      {"UnwrapKey .* (cut|damaged)",
       {CKR_WRAPPED_KEY_LEN_RANGE, CKR_WRAPPED_KEY_INVALID},
       {CKR_GENERAL_ERROR}},
      {"\\w+ bad_.*", {CKR_MECHANISM_PARAM_INVALID}, {CKR_ARGUMENTS_BAD, CKR_MECHANISM_INVALID}}}},
    {"Reporting bad PKCS#1 v1.5 padding would let a caller's peers decrypt and sign.",
     {{"UnwrapKey PKCS private damaged|Decrypt PKCS private 256 enough",
       {CKR_OK},
       {CKR_GENERAL_ERROR}}}},
    {"The standard has CKR_KEY_HANDLE_INVALID for these functions.",
     {{"\\w+Init (\\w+ none|with an old handle)",
       {CKR_KEY_HANDLE_INVALID},
       {CKR_OBJECT_HANDLE_INVALID}}}},
    {"regrsa names the missing login, on which a client can act, before the handle that it ended.",
     {{"SignInit logged out", {CKR_USER_NOT_LOGGED_IN}, {CKR_OBJECT_HANDLE_INVALID}}}},
    {"SoftHSM begins an RSA operation with an AES key.",
     {{"(Sign|Verify)Init \\w+ secret", {CKR_KEY_TYPE_INCONSISTENT}, {CKR_OK}}}},
    {"The call has two faults, and the standard lets a token report either.",
     {{"\\w+Init \\w+ (none|certificate|imported|public|private)",
       {CKR_MECHANISM_INVALID},
       {CKR_KEY_FUNCTION_NOT_PERMITTED, CKR_OBJECT_HANDLE_INVALID}},
      {"\\w+ (bad_\\w+|OAEP_SHA256) .*",
       {CKR_KEY_TYPE_INCONSISTENT, CKR_WRAPPING_KEY_HANDLE_INVALID,
        CKR_WRAPPING_KEY_TYPE_INCONSISTENT, CKR_KEY_HANDLE_INVALID, CKR_KEY_UNEXTRACTABLE},
       {CKR_ARGUMENTS_BAD}},
      {"SignInit null", {CKR_SESSION_HANDLE_INVALID}, {CKR_ARGUMENTS_BAD}}}},
    {"The standard makes a second logout an error.",
     {{"Logout again", {CKR_USER_NOT_LOGGED_IN}, {CKR_OK}}}},
    {"Random bytes come from the kernel, which takes no seed from the module.",
     {{"SeedRandom", {CKR_RANDOM_SEED_NOT_SUPPORTED}, {CKR_OK}}}},
};

} // namespace pkcs11_test
