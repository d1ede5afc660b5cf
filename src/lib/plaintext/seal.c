// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "seal.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "private_type.h"
#include "wrapping.h"

#include <openssl/crypto.h>

static regrsa_status derive_file_key(uint8_t file_key[RR_AES_KEY_BYTES],
                                     const struct rr_key *sealed, const struct rr_master *master)
{
    RR_TRY(rr_derive(file_key, master->key, sealed->salt, RR_PURPOSE_FILE_KEY_LOW));
    return rr_derive(file_key + RR_BLOCK_BYTES, master->key, sealed->salt,
                     RR_PURPOSE_FILE_KEY_HIGH);
}

/* Gives a key, whose other public fields are filled in, its vault, a new salt and its secrets. */
static regrsa_status wrap(regrsa_public_key *key, const uint8_t *secrets,
                          const struct rr_master *master)
{
    struct rr_key *sealed = &key->sealed;
    uint8_t file_key[RR_AES_KEY_BYTES];

    memcpy(sealed->vault_id, master->vault_id, RR_VAULT_ID_BYTES);
    RR_TRY(rr_random(sealed->salt, sizeof(sealed->salt)));
    RR_TRY(derive_file_key(file_key, sealed, master));
    return rr_seal_record(key->content, rr_key_public_bytes(sealed), secrets,
                          rr_key_secret_bytes(sealed), file_key);
}

regrsa_status rr_seal(regrsa_public_key *key, const EVP_PKEY *clear, const struct rr_master *master)
{
    uint8_t secrets[RR_MAX_SECRET_BYTES];

    RR_TRY(rr_lay_out(key, secrets, clear));
    return wrap(key, secrets, master);
}

regrsa_status rr_unseal(const regrsa_public_key *key, uint8_t secrets[RR_MAX_SECRET_BYTES],
                        const struct rr_master *master)
{
    const struct rr_key *sealed = &key->sealed;
    uint8_t file_key[RR_AES_KEY_BYTES];

    RR_TRY(derive_file_key(file_key, sealed, master));

    const regrsa_status status = rr_open_record(key->content, rr_key_public_bytes(sealed), secrets,
                                                rr_key_secret_bytes(sealed), file_key);
    return status == REGRSA_ERR_ALTERED ? rr_report(RR_ERR_TAG) : status;
}

regrsa_status rr_reseal(regrsa_public_key *key, const struct rr_master *from,
                        const struct rr_master *to)
{
    uint8_t secrets[RR_MAX_SECRET_BYTES];
    uint8_t again[RR_MAX_SECRET_BYTES];

    RR_TRY(rr_unseal(key, secrets, from));
    RR_TRY(wrap(key, secrets, to));
    /* The result is about to replace what may be the only copy. */
    RR_TRY(rr_unseal(key, again, to));
    if (CRYPTO_memcmp(secrets, again, rr_key_secret_bytes(&key->sealed)) != 0)
        return rr_fail(REGRSA_ERR_FAULT, "the key that was sealed again failed its check");
    return REGRSA_OK;
}
