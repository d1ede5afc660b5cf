// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "seal.h"

#include "confine.h"
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/private/sealing.h"
#include "lib/vault/vault.h"
#include "private_type.h"
#include "wrapping.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <unistd.h>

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
    uint8_t file_key[RR_AES_KEY_BYTES], digest[RR_SHA256_BYTES];
    const struct rr_bytes parts[] = {{key->content, rr_key_public_bytes(sealed)},
                                     {secrets, rr_key_secret_bytes(sealed)}};

    memcpy(sealed->vault_id, master->vault_id, RR_VAULT_ID_BYTES);
    RR_TRY(rr_random(sealed->salt, sizeof(sealed->salt)));
    /* So that a generator that repeats cannot give two keys one keystream. */
    RR_TRY(rr_digest(digest, REGRSA_HASH_SHA256, parts, sizeof(parts) / sizeof(*parts)));
    memcpy(sealed->salt, digest, sizeof(sealed->salt));
    RR_TRY(derive_file_key(file_key, sealed, master));
    return rr_seal_record(key->content, rr_key_public_bytes(sealed), secrets,
                          rr_key_secret_bytes(sealed), file_key);
}

/* A bit that flipped before the secrets were encrypted would give a wrong key with a right tag. */
static regrsa_status compare_with_source(const regrsa_public_key *key, const uint8_t *secrets,
                                         const EVP_PKEY *clear)
{
    const size_t public_size = rr_key_public_bytes(&key->sealed);
    uint8_t expected[RR_MAX_SECRET_BYTES];
    regrsa_public_key fresh;

    RR_TRY(rr_lay_out(&fresh, expected, clear));
    memcpy(fresh.sealed.vault_id, key->sealed.vault_id, RR_VAULT_ID_BYTES);
    memcpy(fresh.sealed.salt, key->sealed.salt, sizeof(fresh.sealed.salt));
    if (memcmp(fresh.content, key->content, public_size) != 0 ||
        CRYPTO_memcmp(expected, secrets, rr_key_secret_bytes(&fresh.sealed)) != 0)
        return rr_fail(REGRSA_ERR_FAULT, "another key was sealed than the one that was given");
    return REGRSA_OK;
}

regrsa_status rr_seal(regrsa_public_key *key, const EVP_PKEY *clear, const struct rr_master *master)
{
    uint8_t secrets[RR_MAX_SECRET_BYTES];

    RR_TRY(rr_lay_out(key, secrets, clear));
    RR_TRY(wrap(key, secrets, master));
    RR_TRY(rr_unseal(key, secrets, master));
    return compare_with_source(key, secrets, clear);
}

regrsa_status rr_seal_through(regrsa_public_key *key, const EVP_PKEY *clear,
                              const regrsa_vault *vault)
{
    uint8_t secrets[RR_MAX_SECRET_BYTES];
    regrsa_info info = {0};

    RR_TRY(rr_lay_out(key, secrets, clear));
    RR_TRY(vault->backend->describe(vault->state, &info));
    memcpy(key->sealed.vault_id, info.vault_id, RR_VAULT_ID_BYTES);

    /* `key` may lie outside the stack that is wiped, so the secrets go into a copy. */
    regrsa_public_key request = *key;
    const size_t public_size = rr_key_public_bytes(&key->sealed);
    memcpy(request.content + public_size, secrets, rr_key_secret_bytes(&key->sealed));
    RR_TRY(vault->backend->seal(vault->state, key->content, &request.sealed));
    return compare_with_source(key, request.content + public_size, clear);
}

struct serving {
    const regrsa_vault *vault;
    uint8_t *sealed;
    size_t *size;
    int memfd;
};

static regrsa_status serve(void *argument)
{
    const struct serving *job = argument;
    uint8_t bytes[RR_KEY_MAX_BYTES + 1]; /* a longer one is refused for its length */
    regrsa_public_key clear;

    /* Only a file in memory has seals. A read of any other could wait for ever. */
    const ssize_t size =
        fcntl(job->memfd, F_GET_SEALS) < 0 ? -1 : pread(job->memfd, bytes, sizeof(bytes), 0);
    if (size < 0)
        return rr_fail(REGRSA_ERR_INPUT, "the key must be in a readable memfd");
    *job->size = (size_t)size;
    RR_TRY(rr_public_key_copy_content(&clear, bytes, *job->size));
    return job->vault->backend->seal(job->vault->state, job->sealed, &clear.sealed);
}

regrsa_status regrsa_agent_seal(const regrsa_vault *vault, uint8_t *sealed, size_t *sealed_len,
                                int memfd)
{
    struct serving job = {.vault = vault, .memfd = memfd};

    job.sealed = sealed;
    job.size = sealed_len;
    return rr_confine(serve, &job);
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
    const regrsa_public_key old = *key;

    RR_TRY(rr_unseal(key, secrets, from));
    RR_TRY(wrap(key, secrets, to));
    /* The result is about to replace what may be the only copy. */
    RR_TRY(rr_unseal(&old, secrets, from));
    RR_TRY(rr_unseal(key, again, to));
    if (memcmp(key->content, old.content, offsetof(struct rr_key, vault_id)) != 0 ||
        memcmp(key->content + sizeof(old.sealed), old.content + sizeof(old.sealed),
               rr_key_public_bytes(&old.sealed) - sizeof(old.sealed)) != 0 ||
        CRYPTO_memcmp(secrets, again, rr_key_secret_bytes(&old.sealed)) != 0)
        return rr_fail(REGRSA_ERR_FAULT, "the key that was sealed again failed its check");
    return rr_check_master_key(to->key, to->check_value);
}
