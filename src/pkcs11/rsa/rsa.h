/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* RSA keys in the token. key_type.h says what each function does. */
#ifndef RR_PKCS11_RSA_H
#define RR_PKCS11_RSA_H

#include "pkcs11/operation.h"

extern const struct rr_token_key_type rr_rsa_token_key_type;

rr_begin_fn rr_rsa_begin;
rr_sign_fn rr_rsa_sign;
rr_decrypt_fn rr_rsa_decrypt;
rr_verify_fn rr_rsa_verify;
rr_encrypt_fn rr_rsa_encrypt;

#endif
