/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A sealed key as the engines read it, which is also the file's content inside its PEM armour.
 * asm/common/layout.inc mirrors this header.
 *
 *   struct rr_key, then the public half   associated data
 *   the secrets                           AES-256-GCM ciphertext, all-zero 96-bit IV
 *   tag (16)
 *
 * The key's type lays out both halves. The GCM key is the master key's encryption of the two
 * RR_PURPOSE_FILE_KEY blocks, so no two files share it.
 */
#ifndef RR_SEALED_KEY_H
#define RR_SEALED_KEY_H

#include "freestanding.h"

#define RR_KEY_MAGIC "regrsaSK"

enum {
    RR_KEY_VERSION = 1,    /* of an RSA key, which every release reads */
    RR_EC_KEY_VERSION = 2, /* so that a release without curves asks for an upgrade */
    RR_MASTER_KEY_BYTES = 32,
    RR_BLOCK_BYTES = 16,
    RR_PARAMETER_BYTES = 15,
    RR_VAULT_ID_BYTES = 16,
    RR_TAG_BYTES = 16,
    RR_KEY_MAX_BYTES = 2960, /* of any type */
};

/* The master key (AES-256) encrypts only blocks of 15 parameter bytes followed by one of these. */
enum rr_purpose {
    RR_PURPOSE_CHECK_VALUE = 1,   /* parameter: zeros */
    RR_PURPOSE_FILE_KEY_LOW = 2,  /* parameter: the file's salt; gives bytes 0-15 of its key */
    RR_PURPOSE_FILE_KEY_HIGH = 3, /* parameter: the file's salt; gives bytes 16-31 */
    RR_PURPOSE_OPERATION_KEY = 4, /* parameter: the operation's nonce */
    RR_PURPOSE_SEED_KEY = 5,     /* parameter: the operation's seed; the key that makes its nonce */
    RR_PURPOSE_KEYRING_LOW = 16, /* parameter: the salt of a vault's keyring; gives half its key */
    RR_PURPOSE_KEYRING_HIGH = 17, /* ... and the other half */
    RR_PURPOSE_SALT_KEY = 18,     /* parameter: a seed; the key that makes a new file's salt */
};

enum rr_key_type_id { RR_KEY_RSA, RR_KEY_P256, RR_KEY_P384, RR_KEY_ED25519, RR_KEY_TYPES };

/* A type's own header overlays this one. */
struct __attribute__((may_alias)) rr_key {
    uint8_t magic[8];
    uint16_t version;
    uint8_t parameters[21]; /* the type's */
    uint8_t type;           /* enum rr_key_type_id */
    uint8_t vault_id[RR_VAULT_ID_BYTES];
    uint8_t salt[RR_PARAMETER_BYTES];
    uint8_t reserved;
};

enum rr_key_defect {
    RR_KEY_WELL_FORMED,
    RR_KEY_BAD_MAGIC,
    RR_KEY_BAD_VERSION,
    RR_KEY_BAD_LENGTH,
    RR_KEY_BAD_FIELD,
};

/*
 * Checks all that can be checked without the master key, given the `size` bytes at `key`.
 * Only a well-formed key may be passed to anything else in core/.
 */
enum rr_key_defect rr_key_validate(const struct rr_key *key, size_t size);

/* The length of the associated data, of the ciphertext, and of the whole key. */
size_t rr_key_public_bytes(const struct rr_key *key);
size_t rr_key_secret_bytes(const struct rr_key *key);
size_t rr_key_bytes(const struct rr_key *key);

#endif
