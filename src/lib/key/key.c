// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "key.h"

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/host_state.h"
#include "public_type.h"

#include <stdlib.h>

regrsa_status regrsa_key_load(const regrsa_vault *vault, regrsa_key **key, const uint8_t *sealed,
                              size_t sealed_len)
{
    RR_KEEP_HOST_STATE;

    if (key)
        *key = NULL;
    if (!vault || !key)
        return rr_fail_null();

    regrsa_key *made = calloc(1, sizeof(*made));
    if (!made)
        return rr_fail_memory();

    regrsa_status status = rr_public_key_parse(&made->public_half, sealed, sealed_len);
    if (status == REGRSA_OK)
        status = vault->backend->check_key(vault->state, &made->public_half.sealed);
    if (status != REGRSA_OK) {
        free(made);
        return status;
    }
    made->vault = rr_vault_share(vault);
    *key = made;
    return REGRSA_OK;
}

regrsa_status regrsa_key_load_file(const regrsa_vault *vault, regrsa_key **key, const char *path)
{
    RR_KEEP_HOST_STATE;
    uint8_t *text;
    size_t size;

    if (key)
        *key = NULL;
    if (!path)
        return rr_fail_null();
    RR_TRY(rr_read_file(&text, &size, path, "the sealed key"));

    const regrsa_status status = regrsa_key_load(vault, key, text, size);
    rr_wipe(text, size); /* it may be, by mistake, a private key in the clear */
    free(text);
    return status == REGRSA_OK ? REGRSA_OK : rr_fail_in_file(status, path);
}

void regrsa_key_free(regrsa_key *key)
{
    if (!key)
        return;
    regrsa_vault_close(key->vault);
    free(key);
}

const regrsa_public_key *regrsa_key_public(const regrsa_key *key)
{
    return &key->public_half;
}

size_t regrsa_key_size(const regrsa_key *key)
{
    return rr_public_type_of(&key->public_half.sealed)->signature_bytes(&key->public_half.sealed);
}

regrsa_status rr_key_run(const regrsa_key *key, struct rr_request request)
{
    RR_KEEP_HOST_STATE;
    return key->vault->backend->run(key->vault->state, &request);
}
