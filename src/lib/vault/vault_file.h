/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The vault file: a master key, wrapped under a passphrase. See docs/formats.md. */
#ifndef RR_VAULT_FILE_H
#define RR_VAULT_FILE_H

#include "lib/backend/backend.h"

#include <regrsa_pem.h>

#define RR_VAULT_MAGIC "regrsaVT"

enum {
    RR_VAULT_VERSION = 1,
    RR_KDF_ARGON2ID = 1,
    RR_KDF_MAX_PASSES = 16,
    RR_KDF_MAX_LANES = 16,
    RR_KIB_PER_MIB = 1024,
    RR_VAULT_CHECKSUM_BYTES = 16,
};

struct rr_vault_file {
    uint8_t magic[8];
    uint16_t version;
    uint16_t kdf;
    uint32_t kdf_kib;
    uint32_t kdf_passes;
    uint32_t kdf_lanes;
    uint64_t reserved;
    uint8_t vault_id[RR_VAULT_ID_BYTES];
    uint8_t check_value[RR_BLOCK_BYTES];
    uint8_t salt[16];
    uint8_t wrapped_key[RR_MASTER_KEY_BYTES]; /* all that precedes it is associated data */
    uint8_t tag[RR_TAG_BYTES];
    uint8_t checksum[RR_VAULT_CHECKSUM_BYTES]; /* tells a damaged file from a wrong passphrase */
};

static_assert(sizeof(struct rr_vault_file) == 144, "the file format is fixed");

/* Checks all that can be checked without the passphrase, the KDF's limits included. */
regrsa_status rr_vault_file_parse(struct rr_vault_file *file, const uint8_t *text, size_t size);

/* The same, for the file that the settings name. */
regrsa_status rr_vault_file_read(struct rr_vault_file *file, const regrsa_config *config);

/* What the file's last field must hold. */
regrsa_status rr_vault_file_checksum(uint8_t checksum[RR_VAULT_CHECKSUM_BYTES],
                                     const struct rr_vault_file *file);

#endif
