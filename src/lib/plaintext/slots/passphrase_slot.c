// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A slot whose secret Argon2id derives from a passphrase. */
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/interruption.h"
#include "slot.h"

#include <argon2.h>
#include <sys/mman.h>

enum { KDF_PASSES = 3, KDF_LANES = 4 }; /* RFC 9106's second recommendation */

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

static regrsa_status derive_secret(uint8_t secret[RR_SLOT_SECRET_BYTES], struct rr_kdf kdf,
                                   const struct rr_passphrase *passphrase)
{
    argon2_context context = {
        .outlen = RR_SLOT_SECRET_BYTES,
        .pwd = (uint8_t *)passphrase->bytes,
        .pwdlen = (uint32_t)passphrase->length,
        .salt = kdf.salt,
        .saltlen = sizeof(kdf.salt),
        .t_cost = kdf.passes,
        .m_cost = kdf.kib,
        .lanes = kdf.lanes,
        .threads = 1, /* other threads' stacks and registers would be out of reach of the wipe */
        .version = ARGON2_VERSION_13,
        .allocate_cbk = map_kdf_memory,
        .free_cbk = unmap_kdf_memory,
    };
    context.out = secret;

    const int result = argon2id_ctx(&context);
    if (result == ARGON2_MEMORY_ALLOCATION_ERROR)
        return rr_fail(REGRSA_ERR_MEMORY, "cannot get the %u MiB that the vault's KDF needs",
                       kdf.kib / RR_KIB_PER_MIB);
    if (result != ARGON2_OK)
        return rr_fail(REGRSA_ERR_SYSTEM, "Argon2 failed: %s", argon2_error_message(result));
    return rr_check_interruption();
}

regrsa_status rr_passphrase_slot_make(struct rr_slot *slot, uint8_t secret[RR_SLOT_SECRET_BYTES],
                                      const regrsa_config *config, regrsa_passphrase_role role,
                                      uint32_t kdf_mib)
{
    struct rr_kdf *kdf = &slot->data.kdf;
    struct rr_passphrase passphrase;

    slot->data_size = sizeof(*kdf);
    kdf->kib = (kdf_mib ? kdf_mib : REGRSA_DEFAULT_KDF_MIB) * RR_KIB_PER_MIB;
    kdf->passes = KDF_PASSES;
    kdf->lanes = KDF_LANES;
    RR_TRY(rr_random(kdf->salt, sizeof(kdf->salt)));
    RR_TRY(rr_config_passphrase(config, &passphrase, role, true));

    const regrsa_status status = derive_secret(secret, *kdf, &passphrase);
    rr_wipe(&passphrase, sizeof(passphrase));
    return status;
}

static regrsa_status make_slot(struct rr_slot *slot, uint8_t secret[RR_SLOT_SECRET_BYTES],
                               const regrsa_new_slot *request, const regrsa_config *config)
{
    return rr_passphrase_slot_make(slot, secret, config, REGRSA_PASSPHRASE_NEW, request->kdf_mib);
}

static regrsa_status open_slot(const struct rr_slot *slot, uint8_t secret[RR_SLOT_SECRET_BYTES],
                               const struct rr_credential *credential)
{
    return derive_secret(secret, slot->data.kdf, credential->passphrase);
}

const struct rr_slot_type rr_passphrase_slot = {
    .kind = REGRSA_SLOT_PASSPHRASE,
    .takes_passphrase = true,
    .make = make_slot,
    .open = open_slot,
};
