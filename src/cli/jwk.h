/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A public key as a JSON Web Key: RFC 7517, with RFC 7518's and RFC 8037's members. */
#ifndef RR_CLI_JWK_H
#define RR_CLI_JWK_H

#include <jansson.h>
#include <regrsa.h>

/* One line for the caller to free, or NULL for lack of memory. Its kid is RFC 7638's thumbprint. */
char *rr_jwk_encode(const regrsa_public_key *key);

/* At most REGRSA_MAX_KEY_SIZE bytes. */
json_t *rr_jwk_base64(const uint8_t *bytes, size_t size);

/* The members that a type of key requires, and no others. */
json_t *rr_jwk_of_rsa(const regrsa_public_key *key);
json_t *rr_jwk_of_curve(const regrsa_public_key *key);

#endif
