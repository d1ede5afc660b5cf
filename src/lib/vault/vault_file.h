// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The vault file, in both of its formats. See docs/formats.md. */
#ifndef RR_VAULT_FILE_H
#define RR_VAULT_FILE_H

#include "lib/backend/backend.h"
#include "lib/private/slots.h"

#include <regrsa_pem.h>

#include <stdlib.h>

#define RR_VAULT_MAGIC "regrsaVT"

enum {
    RR_VAULT_VERSION = 2,
    RR_KDF_ARGON2ID = 1,
    RR_KDF_MAX_PASSES = 16,
    RR_KDF_MAX_LANES = 16,
    RR_KDF_SALT_BYTES = 16,
    RR_KIB_PER_MIB = 1024,
    RR_VAULT_CHECKSUM_BYTES = 16, /* tells a damaged file from a wrong passphrase */
    RR_MAX_RETIRED_KEYS = 512,
    RR_SLOT_BOX_BYTES = 80,
    RR_MAX_SLOT_DATA_BYTES = sizeof(uint32_t) + REGRSA_TPM_MAX_SEALED_SIZE,
    RR_KEYRING_ENTRY_BYTES = 32, /* a slot's public key, or a retired master key */
};

/* The whole of a file in format 1. */
struct rr_vault_format1 {
    uint8_t magic[8];
    uint16_t version;
    uint16_t kdf;
    uint32_t kdf_kib;
    uint32_t kdf_passes;
    uint32_t kdf_lanes;
    uint64_t reserved;
    uint8_t vault_id[RR_VAULT_ID_BYTES];
    uint8_t check_value[RR_BLOCK_BYTES];
    uint8_t salt[RR_KDF_SALT_BYTES];
    uint8_t wrapped_key[RR_MASTER_KEY_BYTES]; /* all that precedes it is associated data */
    uint8_t tag[RR_TAG_BYTES];
    uint8_t checksum[RR_VAULT_CHECKSUM_BYTES];
};

/* Format 2 goes on with the slots, the retired ids, the sealed keyring and the checksum. */
struct rr_vault_header {
    uint8_t magic[8];
    uint16_t version;
    uint16_t slot_count;
    uint16_t retired_count;
    uint16_t reserved;
    uint8_t keyring_salt[RR_PARAMETER_BYTES];
    uint8_t reserved_too;
    uint8_t vault_id[RR_VAULT_ID_BYTES];
    uint8_t check_value[RR_BLOCK_BYTES];
};

struct rr_kdf {
    uint32_t kib, passes, lanes;
    uint8_t salt[RR_KDF_SALT_BYTES];
};

/* The file has this up to the end of its `data_size` bytes of data. */
struct rr_slot {
    char name[REGRSA_SLOT_NAME_SIZE];
    uint16_t kind;
    uint16_t data_size;
    uint8_t box[RR_SLOT_BOX_BYTES]; /* the master key, encrypted to the slot's public key */
    union {
        struct rr_kdf kdf;
        struct {
            uint32_t pcrs;
            uint8_t sealed[REGRSA_TPM_MAX_SEALED_SIZE];
        } tpm;
    } data;
};

static_assert(sizeof(struct rr_vault_format1) == 144 && sizeof(struct rr_vault_header) == 64 &&
                  offsetof(struct rr_slot, data) == 148 && sizeof(struct rr_kdf) == 28,
              "the file formats are fixed");

enum {
    RR_VAULT_MAX_BYTES =
        sizeof(struct rr_vault_header) +
        REGRSA_MAX_SLOTS * (sizeof(struct rr_slot) + RR_KEYRING_ENTRY_BYTES) +
        RR_MAX_RETIRED_KEYS * ((size_t)RR_VAULT_ID_BYTES + RR_KEYRING_ENTRY_BYTES) + RR_TAG_BYTES +
        RR_VAULT_CHECKSUM_BYTES,
};

/* A file of either format: format 1 is one slot with no box. Too large for a caller's stack. */
struct rr_vault_file {
    unsigned int version;
    uint8_t vault_id[RR_VAULT_ID_BYTES];
    uint8_t check_value[RR_BLOCK_BYTES];
    size_t slot_count, retired_count;
    struct rr_slot slots[REGRSA_MAX_SLOTS];
    uint8_t retired_ids[RR_MAX_RETIRED_KEYS][RR_VAULT_ID_BYTES]; /* oldest first */

    size_t public_size; /* of the associated data, which the ciphertext follows */
    size_t size;
    uint8_t content[RR_VAULT_MAX_BYTES];
};

static inline void rr_vault_file_free(struct rr_vault_file **file)
{
    free(*file);
}

/* Declares a pointer, which must be initialised, to a file that is freed when its scope ends. */
#define RR_AUTO_VAULT_FILE __attribute__((cleanup(rr_vault_file_free))) struct rr_vault_file *

/* Allocates a copy of `original`, or given NULL a file of zeros. */
regrsa_status rr_vault_file_new(struct rr_vault_file **file, const struct rr_vault_file *original);

/* Checks all that can be checked without a secret, the KDF's limits included. */
regrsa_status rr_vault_file_parse(struct rr_vault_file *file, const uint8_t *text, size_t size);

/* The same, for the file that the settings name. *file is allocated, or NULL on failure. */
regrsa_status rr_vault_file_read(struct rr_vault_file **file, const regrsa_config *config);

/*
 * Writes the associated data from the fields, in the file's version, and sets both sizes. The
 * ciphertext, the tag, and format 2's keyring_salt are left to the caller.
 */
void rr_vault_file_lay_out(struct rr_vault_file *file);

regrsa_status rr_vault_file_set_checksum(struct rr_vault_file *file);

/* The bytes that format 2's keyring has in the clear. */
size_t rr_keyring_bytes(const struct rr_vault_file *file);

bool rr_is_slot_name(const char *name);

/* The slot's index, or file->slot_count if there is none of that name. */
size_t rr_find_slot(const struct rr_vault_file *file, const char *name);

/* Whether `id` is that of the vault's master key, or of one that it has retired. */
bool rr_vault_file_has_key(const struct rr_vault_file *file, const uint8_t id[RR_VAULT_ID_BYTES]);

void rr_vault_file_list(regrsa_slot_list *list, const struct rr_vault_file *file);

#endif
