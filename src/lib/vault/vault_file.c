// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "vault_file.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/host_state.h"
#include "lib/pem/armour.h"
#include "lib/settings/conf_file.h"

#include <stdlib.h>

regrsa_status rr_vault_file_checksum(uint8_t checksum[RR_VAULT_CHECKSUM_BYTES],
                                     const struct rr_vault_file *file)
{
    const struct rr_bytes covered = {file, offsetof(struct rr_vault_file, checksum)};
    uint8_t digest[RR_SHA256_BYTES];

    RR_TRY(rr_crypto_start());
    RR_TRY(rr_digest(digest, REGRSA_HASH_SHA256, &covered, 1));
    memcpy(checksum, digest, RR_VAULT_CHECKSUM_BYTES);
    return REGRSA_OK;
}

static regrsa_status check_kdf_limits(const struct rr_vault_file *file)
{
    if (file->kdf_kib >= RR_KIB_PER_MIB && file->kdf_kib <= REGRSA_MAX_KDF_MIB * RR_KIB_PER_MIB &&
        file->kdf_passes >= 1 && file->kdf_passes <= RR_KDF_MAX_PASSES && file->kdf_lanes >= 1 &&
        file->kdf_lanes <= RR_KDF_MAX_LANES)
        return REGRSA_OK;
    return rr_fail_hint(REGRSA_ERR_LIMIT, RR_HINT_RESTORE,
                        "the vault's KDF asks for %u KiB of memory, %u passes and %u lanes; the "
                        "limits are 1 to %d MiB, 1 to %d passes and 1 to %d lanes",
                        file->kdf_kib, file->kdf_passes, file->kdf_lanes, REGRSA_MAX_KDF_MIB,
                        RR_KDF_MAX_PASSES, RR_KDF_MAX_LANES);
}

regrsa_status rr_vault_file_parse(struct rr_vault_file *file, const uint8_t *text, size_t size)
{
    uint8_t sum[RR_VAULT_CHECKSUM_BYTES];
    size_t length;

    memset(file, 0, sizeof(*file));

    const enum rr_armour_result armour =
        rr_dearmour(file, sizeof(*file), &length, text, size, REGRSA_VAULT_LABEL);
    if (armour == RR_ARMOUR_ABSENT)
        return rr_fail_hint(REGRSA_ERR_FORMAT, "name the file that \"regrsa init\" made",
                            "not a vault: it has no \"BEGIN " REGRSA_VAULT_LABEL "\" line");
    if (armour != RR_ARMOUR_OK)
        return rr_report_armour(armour, "the vault");

    const bool has_magic = memcmp(file->magic, RR_VAULT_MAGIC, sizeof(file->magic)) == 0;
    if (has_magic && (file->version > RR_VAULT_VERSION || file->kdf > RR_KDF_ARGON2ID))
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, "upgrade regrsa, or " RR_HINT_RESTORE,
                            "the vault has format version %u and KDF %u: it is newer or damaged",
                            file->version, file->kdf);
    if (length != sizeof(*file))
        return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE,
                            "the vault is truncated or damaged: it has %zu bytes, not %zu", length,
                            sizeof(*file));
    RR_TRY(check_kdf_limits(file));
    RR_TRY(rr_vault_file_checksum(sum, file));
    if (!has_magic || !file->version || !file->kdf || file->reserved ||
        memcmp(sum, file->checksum, sizeof(file->checksum)) != 0)
        return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE, "the vault was altered or damaged");
    return REGRSA_OK;
}

regrsa_status rr_vault_file_read(struct rr_vault_file *file, const regrsa_config *config)
{
    const char *path = regrsa_config_get(config, REGRSA_SETTING_VAULT);
    uint8_t *text;
    size_t size;

    RR_TRY(rr_conf_file_check());

    regrsa_status status = rr_read_file(&text, &size, path, "the vault");
    if (status == REGRSA_ERR_NOT_FOUND)
        rr_set_hint("create one with \"regrsa init\", or name another in REGRSA_VAULT");
    if (status != REGRSA_OK)
        return status;
    status = rr_vault_file_parse(file, text, size);
    rr_wipe(text, size); /* it may be, by mistake, a private key in the clear */
    free(text);
    return status == REGRSA_OK ? REGRSA_OK : rr_fail_in_file(status, path);
}

regrsa_status regrsa_vault_read_id(const regrsa_config *config, uint8_t id[REGRSA_VAULT_ID_SIZE])
{
    RR_KEEP_HOST_STATE;
    struct rr_vault_file file;

    if (!id)
        return rr_fail_null();
    RR_TRY(rr_vault_file_read(&file, config));
    memcpy(id, file.vault_id, REGRSA_VAULT_ID_SIZE);
    return REGRSA_OK;
}
