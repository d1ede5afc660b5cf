/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* An operation that has begun: its mechanism, its key, and the input so far. */
#ifndef RR_PKCS11_OPERATION_H
#define RR_PKCS11_OPERATION_H

#include "key_type.h"

struct rr_token;

enum rr_operation_kind {
    RR_SIGN,
    RR_VERIFY,
    RR_ENCRYPT,
    RR_DECRYPT,
    RR_DIGEST,
    RR_SESSION_OPERATIONS, /* the rest begin and end in one call */
    RR_WRAP = RR_SESSION_OPERATIONS,
    RR_UNWRAP
};

struct rr_operation {
    CK_FLAGS use; /* CKF_SIGN, CKF_VERIFY, CKF_ENCRYPT, CKF_DECRYPT or CKF_DIGEST */
    const struct rr_mechanism *mechanism;
    const struct rr_token_key_type *key_type;
    unsigned int key_bits;
    CK_OBJECT_HANDLE private_key; /* looked up again at the end, which may follow a logout */
    EVP_PKEY *public_key;

    /* The key type sets these. */
    regrsa_scheme scheme;
    size_t min_input_len, max_input_len; /* unless the mechanism hashes */
    size_t output_len; /* of a signature or a ciphertext; a decrypted message may be shorter */

    bool is_in_parts; /* it has had an update */
    uint8_t *label;   /* the scheme's */
    EVP_MD_CTX *hashing;
    uint8_t *input; /* the parts so far, unless the mechanism hashes */
    size_t input_len, input_room;
};

/* Sets *operation only on success. */
CK_RV rr_operation_begin(struct rr_operation **operation, struct rr_token *token,
                         enum rr_operation_kind kind, const CK_MECHANISM *request,
                         CK_OBJECT_HANDLE key);

/* Frees it, if there is one, and sets the pointer to NULL. */
void rr_operation_end(struct rr_operation **operation);

CK_RV rr_operation_update(struct rr_operation *operation, struct rr_bytes part);

/*
 * These take `whole` as the input, or the parts if it is NULL. Only asking for the length, or
 * getting CKR_BUFFER_TOO_SMALL, leaves the operation fit for another call.
 */
CK_RV rr_operation_output(struct rr_operation *operation, struct rr_token *token, CK_BYTE *out,
                          CK_ULONG *out_len, const struct rr_bytes *whole);
CK_RV rr_operation_verify(struct rr_operation *operation, const struct rr_bytes *whole,
                          struct rr_bytes signature);

#endif
