/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What the readers of each format share.
 *
 * libcrypto's OSSL_DECODER and PEM readers free copies of a key without wiping them. So these use
 * its ASN.1 parser and its ciphers directly, and make the key from its plain numbers.
 */
#ifndef RR_KEYFILE_READER_H
#define RR_KEYFILE_READER_H

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/pem/pem_finder.h"
#include "lib/plaintext/passphrase.h"

#include <openssl/pkcs12.h>
#include <openssl/x509.h>

#include <stdbool.h>

typedef struct rr_rsa_numbers rr_rsa_numbers;

struct rr_pss_limits {
    int hash_nid; /* NID_undef if the key has no restrictions */
    int mgf1_hash_nid;
    int min_salt_bytes;
};

/* One way to write a passphrase as bytes. PKCS#12 tells NULL from an empty string. */
struct rr_spelling {
    const char *bytes;
    int length;
};

struct rr_reader {
    const uint8_t *file;
    size_t file_size;
    OSSL_PROVIDER *legacy;

    /* What has been found: a key on a curve, or an RSA key's numbers. */
    EVP_PKEY *curve_key;
    rr_rsa_numbers *numbers;
    bool is_pss;
    struct rr_pss_limits pss;

    /* What can be told of a key that is not read. */
    const char *type_title;
    bool is_pkcs12, has_key_bag, needs_passphrase;

    /* For getting the passphrase. */
    bool may_ask;
    const regrsa_config *config;
    OSSL_LIB_CTX *callers_context;
    bool has_asked;
    struct rr_passphrase given;
    char widened[2 * REGRSA_MAX_PASSPHRASE_SIZE + 1];

    /* What decryption tries, in order: an empty passphrase that a MAC accepted, then the given. */
    struct rr_spelling spellings[4];
    size_t spelling_count;
    bool has_decrypted; /* so the passphrase is right for at least one part of the file */
};

static inline bool rr_reader_has_key(const struct rr_reader *reader)
{
    return reader->curve_key || reader->numbers;
}

/* Gets the passphrase, unless the reader has it already, and adds its spellings. */
regrsa_status rr_reader_ask(struct rr_reader *reader);

static inline struct rr_bytes rr_octets(const ASN1_OCTET_STRING *string)
{
    return (struct rr_bytes){ASN1_STRING_get0_data(string), (size_t)ASN1_STRING_length(string)};
}

/* The length of the ASN.1 SEQUENCE at `der`, header included; 0 if there is none or it is cut. */
size_t rr_sequence_size(const uint8_t *der, size_t size);

/* Each of these fills in what the reader has found, or fails. */
regrsa_status rr_read_pem_block(struct rr_reader *reader, const struct rr_pem_block *block);
regrsa_status rr_read_der(struct rr_reader *reader, const uint8_t *der, size_t size);
regrsa_status rr_read_pkcs8(struct rr_reader *reader, const X509_ALGOR *algorithm,
                            struct rr_bytes key);
regrsa_status rr_read_encrypted_pkcs8(struct rr_reader *reader, const X509_SIG *encrypted);
regrsa_status rr_read_pkcs12(struct rr_reader *reader, PKCS12 *bundle);
regrsa_status rr_read_openssh(struct rr_reader *reader, uint8_t *data, size_t size); /* in place */

/* Finds the private key among other text and blocks; with no such block, takes the file for DER. */
regrsa_status rr_read_pem_or_der(struct rr_reader *reader);

#endif
