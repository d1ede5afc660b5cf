/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What differs between kinds of key. To add one, fill in a struct rr_token_key_type in a folder of
 * its own, and name it in key_type.c.
 */
#ifndef RR_PKCS11_KEY_TYPE_H
#define RR_PKCS11_KEY_TYPE_H

#include "objects/attributes.h"

struct rr_operation;

struct rr_mechanism {
    CK_MECHANISM_TYPE type;
    CK_FLAGS uses;          /* CKF_SIGN and its like, as C_GetMechanismInfo gives them */
    regrsa_hash hash;       /* with which the module hashes the input, or 0 */
    regrsa_padding padding; /* 0 if the key type has none */
};

/* A sealed key's attributes of its own type. The results are those of rr_object_attribute(). */
typedef CK_RV rr_attribute_fn(struct rr_value *value, const regrsa_public_key *key,
                              CK_OBJECT_CLASS class, CK_ATTRIBUTE_TYPE type);

/*
 * Reads the mechanism's parameters into operation->scheme, and sets the operation's lengths.
 * `sealed` is NULL for an imported public key. The scheme may borrow the request's label.
 */
typedef CK_RV rr_begin_fn(struct rr_operation *operation, const CK_MECHANISM *request,
                          const regrsa_public_key *sealed);

/*
 * `in` is the digest if the mechanism hashes, and its length has been checked. `out` has room for
 * operation->output_len bytes.
 */
typedef regrsa_status rr_sign_fn(const struct rr_operation *operation, const regrsa_key *key,
                                 uint8_t *out, struct rr_bytes in);
typedef regrsa_status rr_decrypt_fn(const struct rr_operation *operation, const regrsa_key *key,
                                    uint8_t *out, size_t *out_len, struct rr_bytes in);
typedef CK_RV rr_verify_fn(const struct rr_operation *operation, struct rr_bytes in,
                           struct rr_bytes signature);
typedef CK_RV rr_encrypt_fn(const struct rr_operation *operation, uint8_t *out, struct rr_bytes in);

struct rr_token_key_type {
    CK_KEY_TYPE type;
    unsigned int min_bits, max_bits;
    const struct rr_mechanism *mechanisms;
    size_t mechanism_count;
    /* Whether a sealed key's restrictions allow one of those mechanisms. */
    bool (*allows)(const regrsa_public_key *key, const struct rr_mechanism *mechanism);
    rr_attribute_fn *attribute;

    /* C_CreateObject needs both these attributes, and passes their values in the same order. */
    CK_ATTRIBUTE_TYPE public_parts[2];
    EVP_PKEY *(*import_public)(const struct rr_bytes parts[2]); /* NULL if they are no key */
    CK_ATTRIBUTE_TYPE bits_attribute; /* which gives the size of such a key, or 0 */

    /* Those for which no mechanism has a use may be NULL. */
    rr_begin_fn *begin;
    rr_sign_fn *sign;
    rr_decrypt_fn *decrypt;
    rr_verify_fn *verify;
    rr_encrypt_fn *encrypt;
};

const struct rr_token_key_type *rr_key_type_of(const regrsa_public_key *key);

/* Each gives NULL for one that the token lacks. A digest has no key type. */
const struct rr_token_key_type *rr_key_type_find(CK_KEY_TYPE type);
const struct rr_mechanism *rr_mechanism_find(const struct rr_token_key_type **key_type,
                                             CK_MECHANISM_TYPE type);

/* Each returns the number of mechanisms: of the token, and of those that a sealed key allows. */
size_t rr_mechanisms_list(CK_MECHANISM_TYPE types[RR_MAX_MECHANISMS]);
size_t rr_mechanisms_allowed(CK_MECHANISM_TYPE types[RR_MAX_MECHANISMS],
                             const regrsa_public_key *key);

/* Whether any mechanism that a sealed key allows has this use. */
bool rr_key_has_use(const regrsa_public_key *key, CK_FLAGS use);

#endif
