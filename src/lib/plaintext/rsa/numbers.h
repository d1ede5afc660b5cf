/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* An RSA private key as a list of integers: parsing it, checking it and handing it to libcrypto. */
#ifndef RR_RSA_NUMBERS_H
#define RR_RSA_NUMBERS_H

#include "lib/plaintext/keyfile/reader.h"

/* PKCS#1's RSAPrivateKey. */
struct rr_rsa_numbers {
    int32_t version;
    BIGNUM *n, *e, *d, *p, *q, *dp, *dq, *qinv;
    STACK_OF(ASN1_TYPE) * other_primes;
};

/* These two return NULL on failure. */
rr_rsa_numbers *rr_numbers_new(void);
rr_rsa_numbers *rr_numbers_parse(const uint8_t *der, size_t size);

/* Wipes and frees, or does nothing given NULL. */
void rr_numbers_free(rr_rsa_numbers *numbers);

/*
 * Computes dp, dq and qinv where a file has left them out, or 0. The sizes must have been checked.
 * Numbers from which they cannot be computed then fail the check of consistency.
 */
void rr_numbers_complete(rr_rsa_numbers *numbers);

/*
 * Completes the numbers, and refuses them unless they have two primes, sizes within the limits of
 * core/rsa/key.h, p * q = n, and consistent d and CRT values. d is left as the file gives it.
 */
regrsa_status rr_numbers_check(rr_rsa_numbers *numbers);

regrsa_status rr_numbers_to_key(EVP_PKEY **key, OSSL_LIB_CTX *context,
                                const struct rr_reader *reader);

#endif
