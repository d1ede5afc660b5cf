/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* PKCS#8 (RFC 5958), with the restrictions of an RSA-PSS key (RFC 4055). */
#ifndef RR_KEYFILE_PKCS8_H
#define RR_KEYFILE_PKCS8_H

#include "reader.h"

/* OneAsymmetricKey. libcrypto 3.0's own type lacks the public key that version 2 adds. */
typedef struct rr_pkcs8 {
    ASN1_INTEGER *version;
    X509_ALGOR *algorithm;
    ASN1_OCTET_STRING *key;
    STACK_OF(ASN1_TYPE) * attributes;
    ASN1_BIT_STRING *public_key;
} rr_pkcs8;

/* Returns NULL on failure. */
rr_pkcs8 *rr_pkcs8_parse(const uint8_t *der, size_t size);

/* Wipes and frees, or does nothing given NULL. */
void rr_pkcs8_free(rr_pkcs8 *info);

/* As rr_read_pkcs8(), and checks a curve's public key if there is one. */
regrsa_status rr_read_parsed_pkcs8(struct rr_reader *reader, const rr_pkcs8 *info);

#endif
