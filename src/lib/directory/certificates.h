/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The certificates in a file, in each form that people keep them in. */
#ifndef RR_CERTIFICATES_H
#define RR_CERTIFICATES_H

#include <regrsa_directory.h>

#include <openssl/x509.h>

/* Parsing a certificate costs several times as much as reading a key, so that is put off. */
struct rr_certificates {
    char *path;
    uint8_t *der; /* certificates and PKCS#7 bundles, one after another; NULL if there are none */
    size_t size;
    regrsa_status status;
    char *problem; /* the detail, unless the status is REGRSA_OK */
};

/* Each sets `der` and `size`. A key's file need hold no certificate, and only PEM counts in it. */
regrsa_status rr_certificates_from_key_file(struct rr_certificates *found, const uint8_t *text,
                                            size_t size);
regrsa_status rr_certificates_from_own_file(struct rr_certificates *found, const uint8_t *text,
                                            size_t size);

/* Appends them to `list`, in the file's order. May leave errors on libcrypto's queue. */
regrsa_status rr_certificates_parse(STACK_OF(X509) * list, const struct rr_certificates *file);

#endif
