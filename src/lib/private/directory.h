/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the PKCS#11 module needs of a key's files, beyond regrsa_directory.h. */
#ifndef RR_PRIVATE_DIRECTORY_H
#define RR_PRIVATE_DIRECTORY_H

#include <regrsa_directory.h>

#include <stdbool.h>

#define REGRSA_KEY_ENDING ".key"
#define REGRSA_CERTIFICATE_ENDING ".crt"

/* The setting that names the key directory; NULL while the settings file is refused. */
REGRSA_API const char *regrsa_directory_setting(const regrsa_config *config);

REGRSA_API bool regrsa_entry_same_sealed_key(const regrsa_entry *one, const regrsa_entry *other);
REGRSA_API bool regrsa_entry_same_certificates(const regrsa_entry *one, const regrsa_entry *other);

/* What regrsa_chain_parse() made of the certificates. */
typedef struct regrsa_chain_order {
    size_t path_count;    /* the key's certificate and then each one's issuer come first */
    size_t current_count; /* those after these are the key's own superseded certificates */
    int64_t valid_until;  /* when a date passes that may change the order; else INT64_MAX */
} regrsa_chain_order;

REGRSA_API const regrsa_chain_order *regrsa_chain_get_order(const regrsa_chain *chain);

/* A certificate's SubjectPublicKeyInfo, in DER; NULL past the last certificate. */
REGRSA_API const uint8_t *regrsa_chain_key_info(const regrsa_chain *chain, size_t *length,
                                                size_t index);

#endif
