/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Keys by name. The *key directory*, REGRSA_SETTING_KEYS, holds a sealed key NAME.key and, if it
 * has any, its certificates NAME.crt. Only regrsa_entry_load() needs a vault. The rules at the top
 * of regrsa.h apply, and what a function returns by pointer lasts as long as its handle.
 */
#ifndef REGRSA_DIRECTORY_H
#define REGRSA_DIRECTORY_H

#include "regrsa.h"

#ifdef __cplusplus
extern "C" {
#endif

#define REGRSA_TOKEN_LABEL "regrsa" /* of the PKCS#11 token that shows the directory */
#define REGRSA_KEY_ID_SIZE 20
#define REGRSA_MAX_CERTIFICATES 32 /* of one key */

/* ---- The names ------------------------------------------------------------------------------- */

typedef struct regrsa_directory regrsa_directory;

/**
 * List the key directory as it is now, and read none of its files. Names that begin with a dot are
 * left out. Returns REGRSA_OK, REGRSA_ERR_NOT_FOUND or REGRSA_ERR_PERMISSION.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_directory_open(regrsa_directory **directory,
                                                                 const regrsa_config *config);

/** Free the list, or do nothing given NULL. No other handle depends on it. */
REGRSA_API void regrsa_directory_close(regrsa_directory *directory);

REGRSA_API size_t regrsa_directory_count(const regrsa_directory *directory);

/** A key's name, in the order of strcmp(); NULL past the last. It may hold any byte but '/'. */
REGRSA_API const char *regrsa_directory_name(const regrsa_directory *directory, size_t index);

/** The absolute path of that key's file; NULL past the last. */
REGRSA_API const char *regrsa_directory_path(const regrsa_directory *directory, size_t index);

/** Find a name's index, or give REGRSA_ERR_NOT_FOUND. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_directory_find(const regrsa_directory *directory,
                                                                 size_t *index, const char *name);

/* ---- One key's files ------------------------------------------------------------------------- */

typedef struct regrsa_entry regrsa_entry;

/**
 * Read a sealed key's file, in the key directory or elsewhere, and its certificates. Those are in
 * NAME.crt beside a NAME.key, as X.509 or PKCS#7 in PEM or DER, or else in the key's own file.
 * Whatever is wrong with them is left for regrsa_chain_parse() to report. The files are not read
 * again.
 *
 * Returns REGRSA_OK, or the errors of a file and of regrsa_public_key_parse(). Anything but a
 * regular file is REGRSA_ERR_FORMAT, since reading it might never end.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_entry_read(regrsa_entry **entry,
                                                             const char *path);

/** Free an entry, or do nothing given NULL. No other handle depends on it. */
REGRSA_API void regrsa_entry_free(regrsa_entry *entry);

REGRSA_API const regrsa_public_key *regrsa_entry_public(const regrsa_entry *entry);

/** The REGRSA_KEY_ID_SIZE bytes of PKCS#11's CKA_ID: the SHA-1 of the modulus, or of the point. */
REGRSA_API const uint8_t *regrsa_entry_id(const regrsa_entry *entry);

/** The "pkcs11:" URI (RFC 7512) of the private key. It applies to a key of the key directory. */
REGRSA_API const char *regrsa_entry_uri(const regrsa_entry *entry);

/** The same as regrsa_key_load(), from the bytes that the entry read. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_entry_load(const regrsa_vault *vault,
                                                             regrsa_key **key,
                                                             const regrsa_entry *entry);

/* ---- Its certificates ------------------------------------------------------------------------ */

typedef struct regrsa_chain regrsa_chain;

/**
 * Parse an entry's certificates; a key that has none gives an empty chain. The key's own becomes
 * number 0, each one's issuer follows it, and the rest come last. Of several for one place, one
 * that is valid now wins, and then the one that expires last. This is no check of the chain.
 *
 * Returns REGRSA_OK, the errors of a file, or REGRSA_ERR_LIMIT past REGRSA_MAX_CERTIFICATES.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_chain_parse(regrsa_chain **chain,
                                                              const regrsa_entry *entry);

/** Free a chain, or do nothing given NULL. */
REGRSA_API void regrsa_chain_free(regrsa_chain *chain);

REGRSA_API size_t regrsa_chain_count(const regrsa_chain *chain);

/** Nonzero if certificate 0 has the key's modulus and exponent. */
REGRSA_API int regrsa_chain_matches(const regrsa_chain *chain);

typedef enum regrsa_certificate_part {
    REGRSA_CERTIFICATE_WHOLE = 0,
    REGRSA_CERTIFICATE_SUBJECT = 1,
    REGRSA_CERTIFICATE_ISSUER = 2,
    REGRSA_CERTIFICATE_SERIAL = 3
} regrsa_certificate_part;

/** A part of a certificate, in DER; NULL past the last certificate, or for an unknown part. */
REGRSA_API const uint8_t *regrsa_chain_part(const regrsa_chain *chain, size_t *length, size_t index,
                                            regrsa_certificate_part part);

/** When a certificate expires, in seconds since 1970 in UTC; 0 past the last certificate. */
REGRSA_API int64_t regrsa_chain_expiry(const regrsa_chain *chain, size_t index);

#ifdef __cplusplus
}
#endif

#endif
