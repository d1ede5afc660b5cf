// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "vault_file.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/host_state.h"
#include "lib/pem/armour.h"
#include "lib/settings/conf_file.h"

enum { SLOT_HEADER_BYTES = offsetof(struct rr_slot, data) };

static regrsa_status fail_as_altered(void)
{
    return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE, "the vault was altered or damaged");
}

regrsa_status rr_vault_file_new(struct rr_vault_file **file, const struct rr_vault_file *original)
{
    *file = calloc(1, sizeof(**file));
    if (!*file)
        return rr_fail_memory();
    if (original)
        **file = *original;
    return REGRSA_OK;
}

static regrsa_status compute_checksum(uint8_t digest[RR_SHA256_BYTES],
                                      const struct rr_vault_file *file)
{
    const struct rr_bytes covered = {file->content, file->size - RR_VAULT_CHECKSUM_BYTES};

    RR_TRY(rr_crypto_start());
    return rr_digest(digest, REGRSA_HASH_SHA256, &covered, 1);
}

regrsa_status rr_vault_file_set_checksum(struct rr_vault_file *file)
{
    uint8_t digest[RR_SHA256_BYTES];

    RR_TRY(compute_checksum(digest, file));
    memcpy(file->content + file->size - RR_VAULT_CHECKSUM_BYTES, digest, RR_VAULT_CHECKSUM_BYTES);
    return REGRSA_OK;
}

static regrsa_status check_checksum(const struct rr_vault_file *file)
{
    const uint8_t *stored = file->content + file->size - RR_VAULT_CHECKSUM_BYTES;
    uint8_t digest[RR_SHA256_BYTES];

    RR_TRY(compute_checksum(digest, file));
    return memcmp(digest, stored, RR_VAULT_CHECKSUM_BYTES) == 0 ? REGRSA_OK : fail_as_altered();
}

static regrsa_status check_kdf_limits(const struct rr_kdf *kdf)
{
    if (kdf->kib >= RR_KIB_PER_MIB && kdf->kib <= REGRSA_MAX_KDF_MIB * RR_KIB_PER_MIB &&
        kdf->passes >= 1 && kdf->passes <= RR_KDF_MAX_PASSES && kdf->lanes >= 1 &&
        kdf->lanes <= RR_KDF_MAX_LANES)
        return REGRSA_OK;
    return rr_fail_hint(REGRSA_ERR_LIMIT, RR_HINT_RESTORE,
                        "the vault's KDF asks for %u KiB of memory, %u passes and %u lanes; the "
                        "limits are 1 to %d MiB, 1 to %d passes and 1 to %d lanes",
                        kdf->kib, kdf->passes, kdf->lanes, REGRSA_MAX_KDF_MIB, RR_KDF_MAX_PASSES,
                        RR_KDF_MAX_LANES);
}

static regrsa_status check_size(const struct rr_vault_file *file, size_t expected)
{
    if (file->size == expected)
        return REGRSA_OK;
    return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE,
                        "the vault is truncated or damaged: it has %zu bytes, not %zu", file->size,
                        expected);
}

static regrsa_status parse_format1(struct rr_vault_file *file)
{
    struct rr_slot *slot = &file->slots[0];
    struct rr_vault_format1 stored;

    memcpy(&stored, file->content, sizeof(stored));
    if (stored.version == 1 && stored.kdf > RR_KDF_ARGON2ID)
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, "upgrade regrsa, or " RR_HINT_RESTORE,
                            "the vault has KDF %u: it is newer or damaged", stored.kdf);
    RR_TRY(check_size(file, sizeof(stored)));
    *slot = (struct rr_slot){
        .name = REGRSA_FIRST_SLOT_NAME,
        .kind = REGRSA_SLOT_PASSPHRASE,
        .data_size = sizeof(struct rr_kdf),
        .data.kdf = {stored.kdf_kib, stored.kdf_passes, stored.kdf_lanes, {0}},
    };
    memcpy(slot->data.kdf.salt, stored.salt, sizeof(stored.salt));
    file->slot_count = 1;
    file->public_size = offsetof(struct rr_vault_format1, wrapped_key);
    RR_TRY(check_kdf_limits(&slot->data.kdf));
    return stored.kdf && !stored.reserved ? REGRSA_OK : fail_as_altered();
}

bool rr_is_slot_name(const char *name)
{
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._@-";
    const size_t length = strnlen(name, REGRSA_SLOT_NAME_SIZE);

    return length > 0 && length < REGRSA_SLOT_NAME_SIZE && *name != '-' &&
           strspn(name, allowed) == length;
}

size_t rr_find_slot(const struct rr_vault_file *file, const char *name)
{
    size_t index = 0;

    while (index < file->slot_count && strcmp(file->slots[index].name, name) != 0)
        index++;
    return index;
}

static regrsa_status check_slot_data(const struct rr_slot *slot)
{
    switch (slot->kind) {
    case REGRSA_SLOT_PASSPHRASE:
        return slot->data_size == sizeof(struct rr_kdf) ? check_kdf_limits(&slot->data.kdf)
                                                        : fail_as_altered();
    case REGRSA_SLOT_RECOVERY:
        return slot->data_size == 0 ? REGRSA_OK : fail_as_altered();
    case REGRSA_SLOT_TPM:
        return slot->data_size > sizeof(slot->data.tpm.pcrs) &&
                       slot->data.tpm.pcrs >> REGRSA_TPM_PCRS == 0
                   ? REGRSA_OK
                   : fail_as_altered();
    default:
        return REGRSA_OK;
    }
}

/* Copies the next `size` bytes of the associated data. */
static bool take(struct rr_vault_file *file, void *to, size_t size)
{
    if (size > file->size - file->public_size)
        return false;
    memcpy(to, file->content + file->public_size, size);
    file->public_size += size;
    return true;
}

static regrsa_status parse_next_slot(struct rr_vault_file *file)
{
    struct rr_slot *slot = &file->slots[file->slot_count];

    if (!take(file, slot, SLOT_HEADER_BYTES) || slot->data_size > RR_MAX_SLOT_DATA_BYTES ||
        !take(file, &slot->data, slot->data_size))
        return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE,
                            "the vault is truncated or damaged: a slot does not fit");
    if (!rr_is_slot_name(slot->name) || rr_find_slot(file, slot->name) != file->slot_count)
        return fail_as_altered();
    file->slot_count++;
    return check_slot_data(slot);
}

size_t rr_keyring_bytes(const struct rr_vault_file *file)
{
    return (file->slot_count + file->retired_count) * RR_KEYRING_ENTRY_BYTES;
}

static size_t format2_size(const struct rr_vault_file *file)
{
    return file->public_size + rr_keyring_bytes(file) + RR_TAG_BYTES + RR_VAULT_CHECKSUM_BYTES;
}

static regrsa_status parse_format2(struct rr_vault_file *file)
{
    struct rr_vault_header header;

    if (file->size > sizeof(file->content) || !take(file, &header, sizeof(header)) ||
        header.slot_count == 0 || header.slot_count > REGRSA_MAX_SLOTS ||
        header.retired_count > RR_MAX_RETIRED_KEYS || header.reserved || header.reserved_too)
        return fail_as_altered();
    while (file->slot_count < header.slot_count)
        RR_TRY(parse_next_slot(file));
    file->retired_count = header.retired_count;
    if (!take(file, file->retired_ids, file->retired_count * RR_VAULT_ID_BYTES))
        return fail_as_altered();
    return check_size(file, format2_size(file));
}

regrsa_status rr_vault_file_parse(struct rr_vault_file *file, const uint8_t *text, size_t size)
{
    struct rr_vault_header header; /* format 1 has its magic, version and ids in the same places */

    memset(file, 0, offsetof(struct rr_vault_file, content) + sizeof(struct rr_vault_format1));

    const enum rr_armour_result armour = rr_dearmour(file->content, sizeof(file->content),
                                                     &file->size, text, size, REGRSA_VAULT_LABEL);
    if (armour == RR_ARMOUR_ABSENT)
        return rr_fail_hint(REGRSA_ERR_FORMAT, "name the file that \"regrsa init\" made",
                            "not a vault: it has no \"BEGIN " REGRSA_VAULT_LABEL "\" line");
    if (armour != RR_ARMOUR_OK)
        return rr_report_armour(armour, "the vault");

    memcpy(&header, file->content, sizeof(header));
    const bool has_magic = memcmp(header.magic, RR_VAULT_MAGIC, sizeof(header.magic)) == 0;
    if (has_magic && header.version > RR_VAULT_VERSION)
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, "upgrade regrsa, or " RR_HINT_RESTORE,
                            "the vault has format version %u: it is newer or damaged",
                            header.version);
    file->version = header.version;
    memcpy(file->vault_id, header.vault_id, RR_VAULT_ID_BYTES);
    memcpy(file->check_value, header.check_value, RR_BLOCK_BYTES);
    RR_TRY(file->version == 2 ? parse_format2(file) : parse_format1(file));
    return has_magic && file->version ? check_checksum(file) : fail_as_altered();
}

static void put(struct rr_vault_file *file, const void *from, size_t size)
{
    memcpy(file->content + file->public_size, from, size);
    file->public_size += size;
}

static void lay_out_format1(struct rr_vault_file *file)
{
    const struct rr_kdf *kdf = &file->slots[0].data.kdf;
    struct rr_vault_format1 stored = {
        .version = 1,
        .kdf = RR_KDF_ARGON2ID,
        .kdf_kib = kdf->kib,
        .kdf_passes = kdf->passes,
        .kdf_lanes = kdf->lanes,
    };

    memcpy(stored.magic, RR_VAULT_MAGIC, sizeof(stored.magic));
    memcpy(stored.vault_id, file->vault_id, RR_VAULT_ID_BYTES);
    memcpy(stored.check_value, file->check_value, RR_BLOCK_BYTES);
    memcpy(stored.salt, kdf->salt, sizeof(stored.salt));
    put(file, &stored, offsetof(struct rr_vault_format1, wrapped_key));
    file->size = sizeof(stored);
}

static void lay_out_format2(struct rr_vault_file *file)
{
    struct rr_vault_header header = {
        .version = 2,
        .slot_count = (uint16_t)file->slot_count,
        .retired_count = (uint16_t)file->retired_count,
    };

    memcpy(header.magic, RR_VAULT_MAGIC, sizeof(header.magic));
    memcpy(header.vault_id, file->vault_id, RR_VAULT_ID_BYTES);
    memcpy(header.check_value, file->check_value, RR_BLOCK_BYTES);
    put(file, &header, sizeof(header));
    for (size_t i = 0; i < file->slot_count; i++)
        put(file, &file->slots[i], SLOT_HEADER_BYTES + file->slots[i].data_size);
    put(file, file->retired_ids, file->retired_count * RR_VAULT_ID_BYTES);
    file->size = format2_size(file);
}

void rr_vault_file_lay_out(struct rr_vault_file *file)
{
    file->public_size = 0;
    if (file->version == 1)
        lay_out_format1(file);
    else
        lay_out_format2(file);
}

regrsa_status rr_vault_file_read(struct rr_vault_file **file, const regrsa_config *config)
{
    const char *path = regrsa_config_get(config, REGRSA_SETTING_VAULT);
    uint8_t *text;
    size_t size;

    *file = NULL;
    RR_TRY(rr_conf_file_check());

    regrsa_status status = rr_read_file(&text, &size, path, "the vault");
    if (status == REGRSA_ERR_NOT_FOUND)
        rr_set_hint("if you have sealed keys, restore their vault from a backup or name it in "
                    "REGRSA_VAULT; to start afresh, run \"regrsa init\"");
    if (status != REGRSA_OK)
        return status;

    struct rr_vault_file *parsed = malloc(sizeof(*parsed));
    status = parsed ? rr_vault_file_parse(parsed, text, size) : rr_fail_memory();
    rr_wipe(text, size); /* it may be, by mistake, a private key in the clear */
    free(text);
    if (status != REGRSA_OK) {
        free(parsed);
        return rr_fail_in_file(status, path);
    }
    *file = parsed;
    return REGRSA_OK;
}

bool rr_vault_file_has_key(const struct rr_vault_file *file, const uint8_t id[RR_VAULT_ID_BYTES])
{
    for (size_t i = 0; i < file->retired_count; i++) {
        if (memcmp(id, file->retired_ids[i], RR_VAULT_ID_BYTES) == 0)
            return true;
    }
    return memcmp(id, file->vault_id, RR_VAULT_ID_BYTES) == 0;
}

void rr_vault_file_list(regrsa_slot_list *list, const struct rr_vault_file *file)
{
    *list = (regrsa_slot_list){
        .format = file->version, .retired_keys = file->retired_count, .count = file->slot_count};
    for (size_t i = 0; i < file->slot_count; i++) {
        const struct rr_slot *stored = &file->slots[i];
        regrsa_slot *slot = &list->slots[i];

        memcpy(slot->name, stored->name, sizeof(slot->name));
        slot->kind = stored->kind;
        if (stored->kind == REGRSA_SLOT_PASSPHRASE)
            slot->kdf_mib = stored->data.kdf.kib / RR_KIB_PER_MIB;
        if (stored->kind == REGRSA_SLOT_TPM)
            slot->pcrs = stored->data.tpm.pcrs;
    }
}

regrsa_status regrsa_slots_read(const regrsa_config *config, regrsa_slot_list *list)
{
    RR_KEEP_HOST_STATE;
    RR_AUTO_VAULT_FILE file = NULL;

    RR_TRY(rr_vault_file_read(&file, config));
    rr_vault_file_list(list, file);
    return REGRSA_OK;
}

regrsa_status regrsa_vault_read_id(const regrsa_config *config, uint8_t id[REGRSA_VAULT_ID_SIZE])
{
    RR_KEEP_HOST_STATE;
    RR_AUTO_VAULT_FILE file = NULL;

    if (!id)
        return rr_fail_null();
    RR_TRY(rr_vault_file_read(&file, config));
    memcpy(id, file->vault_id, REGRSA_VAULT_ID_SIZE);
    return REGRSA_OK;
}
