// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "vault_change.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/plaintext/confine.h"
#include "lib/plaintext/master_key.h"
#include "lib/plaintext/wrapping.h"
#include "passphrase_slot.h"

struct change {
    struct rr_vault_file *file;
    const regrsa_config *config;
    uint32_t kdf_kib;
};

static regrsa_status wrap_new_key(void *argument)
{
    static const uint8_t no_parameter[RR_PARAMETER_BYTES];
    const struct change *change = argument;
    uint8_t key[RR_MASTER_KEY_BYTES];

    RR_TRY(rr_random(key, sizeof(key)));
    RR_TRY(rr_random(change->file->vault_id, RR_VAULT_ID_BYTES));
    RR_TRY(rr_derive(change->file->check_value, key, no_parameter, RR_PURPOSE_CHECK_VALUE));
    return rr_passphrase_slot_fill(change->file, key, change->config, REGRSA_PASSPHRASE_VAULT);
}

regrsa_status rr_master_key_create(struct rr_vault_file *file, const regrsa_config *config)
{
    return rr_confine(wrap_new_key, &(struct change){.file = file, .config = config});
}

static regrsa_status wrap_again(void *argument, const struct rr_master *master)
{
    const struct change *change = argument;

    change->file->kdf_kib = change->kdf_kib;
    return rr_passphrase_slot_fill(change->file, master->key, change->config,
                                   REGRSA_PASSPHRASE_NEW);
}

regrsa_status rr_master_key_rewrap(struct rr_vault_file *file, const regrsa_config *config,
                                   uint32_t kdf_kib)
{
    return rr_with_master_key(&(struct rr_master_source){.config = config, .vault = file},
                              wrap_again, &(struct change){file, config, kdf_kib});
}
