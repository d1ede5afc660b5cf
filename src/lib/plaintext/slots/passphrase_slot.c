// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "passphrase_slot.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/interruption.h"
#include "lib/plaintext/passphrase.h"
#include "lib/plaintext/wrapping.h"

#include <argon2.h>
#include <sys/mman.h>

enum { HEADER_BYTES = offsetof(struct rr_vault_file, wrapped_key) };

/* Argon2 wipes this memory itself before it frees it. */
static int map_kdf_memory(uint8_t **memory, size_t size)
{
    *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (*memory == MAP_FAILED) {
        *memory = NULL;
        return ARGON2_MEMORY_ALLOCATION_ERROR;
    }
    madvise(*memory, size, MADV_DONTDUMP);
    madvise(*memory, size, MADV_DONTFORK);
    return ARGON2_OK;
}

static void unmap_kdf_memory(uint8_t *memory, size_t size)
{
    munmap(memory, size);
}

static regrsa_status derive_wrapping_key(uint8_t key[RR_AES_KEY_BYTES],
                                         const struct rr_vault_file *file,
                                         const regrsa_config *config, regrsa_passphrase_role role,
                                         bool is_new)
{
    struct rr_passphrase passphrase;
    uint8_t salt[sizeof(file->salt)];

    RR_TRY(rr_config_passphrase(config, &passphrase, role, is_new));
    memcpy(salt, file->salt, sizeof(salt));

    argon2_context context = {
        .outlen = RR_AES_KEY_BYTES,
        .pwd = (uint8_t *)passphrase.bytes,
        .pwdlen = (uint32_t)passphrase.length,
        .salt = salt,
        .saltlen = sizeof(salt),
        .t_cost = file->kdf_passes,
        .m_cost = file->kdf_kib,
        .lanes = file->kdf_lanes,
        .threads = 1, /* other threads' stacks and registers would be out of reach of the wipe */
        .version = ARGON2_VERSION_13,
        .allocate_cbk = map_kdf_memory,
        .free_cbk = unmap_kdf_memory,
        .flags = ARGON2_FLAG_CLEAR_PASSWORD,
    };
    context.out = key;

    const int result = argon2id_ctx(&context);
    if (result == ARGON2_MEMORY_ALLOCATION_ERROR)
        return rr_fail(REGRSA_ERR_MEMORY, "cannot get the %u MiB that the vault's KDF needs",
                       file->kdf_kib / RR_KIB_PER_MIB);
    if (result != ARGON2_OK)
        return rr_fail(REGRSA_ERR_SYSTEM, "Argon2 failed: %s", argon2_error_message(result));
    return rr_check_interruption();
}

regrsa_status rr_passphrase_slot_open(const struct rr_vault_file *file,
                                      uint8_t key[RR_MASTER_KEY_BYTES], const regrsa_config *config)
{
    uint8_t wrapping_key[RR_AES_KEY_BYTES];

    RR_TRY(derive_wrapping_key(wrapping_key, file, config, REGRSA_PASSPHRASE_VAULT, false));

    const regrsa_status status =
        rr_open_record(file, HEADER_BYTES, key, RR_MASTER_KEY_BYTES, wrapping_key);
    if (status == REGRSA_ERR_ALTERED)
        return rr_fail_hint(REGRSA_ERR_PASSPHRASE,
                            "a passphrase file counts whole, but for one final line ending",
                            "wrong passphrase for the vault \"%s\"",
                            regrsa_config_get(config, REGRSA_SETTING_VAULT));
    return status;
}

regrsa_status rr_passphrase_slot_fill(struct rr_vault_file *file,
                                      const uint8_t key[RR_MASTER_KEY_BYTES],
                                      const regrsa_config *config, regrsa_passphrase_role role)
{
    uint8_t wrapping_key[RR_AES_KEY_BYTES];

    RR_TRY(rr_random(file->salt, sizeof(file->salt)));
    RR_TRY(derive_wrapping_key(wrapping_key, file, config, role, true));
    return rr_seal_record(file, HEADER_BYTES, key, RR_MASTER_KEY_BYTES, wrapping_key);
}
