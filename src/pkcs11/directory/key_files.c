// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "key_files.h"

#include <openssl/err.h>
#include <openssl/x509.h>

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A logout must reach every loaded key, even one whose user a fork has left behind. */
static LIST_HEAD(, rr_key_files) all = LIST_HEAD_INITIALIZER(all);

regrsa_status rr_key_files_read(struct rr_key_files **files, const char *path, const char *name)
{
    const size_t name_size = strlen(name) + 1;
    struct rr_key_files *made = calloc(1, sizeof(*made) + REGRSA_KEY_ID_SIZE + name_size);
    const regrsa_status status = made ? regrsa_entry_read(&made->entry, path) : REGRSA_ERR_MEMORY;

    *files = NULL;
    if (status != REGRSA_OK) {
        free(made);
        return status;
    }
    made->references = 1;
    memcpy(made->alias_id, regrsa_entry_id(made->entry), REGRSA_KEY_ID_SIZE);
    made->name = memcpy(made->alias_id + REGRSA_KEY_ID_SIZE, name, name_size);
    made->handles[RR_PRIVATE_KEY] =
        (struct rr_handles){.count = 1, .class = CKO_PRIVATE_KEY, .files = made};
    made->handles[RR_PUBLIC_KEY] =
        (struct rr_handles){.count = 1, .class = CKO_PUBLIC_KEY, .files = made};
    made->handles[RR_CERTIFICATES] = (struct rr_handles){
        .count = REGRSA_MAX_CERTIFICATES, .class = CKO_CERTIFICATE, .files = made};
    rr_tables_lock();
    LIST_INSERT_HEAD(&all, made, link);
    rr_tables_unlock();
    *files = made;
    return REGRSA_OK;
}

struct rr_key_files *rr_key_files_share(struct rr_key_files *files)
{
    if (files)
        files->references++;
    return files;
}

void rr_key_files_release(struct rr_key_files *files)
{
    while (files && --files->references == 0) {
        struct rr_key_files *earlier = files->earlier;

        rr_tables_lock();
        LIST_REMOVE(files, link);
        rr_tables_unlock();
        EVP_PKEY_free(files->public_key);
        regrsa_key_free(files->key);
        regrsa_chain_free(files->chain);
        regrsa_entry_free(files->entry);
        free(files);
        files = earlier;
    }
}

struct rr_bytes rr_key_files_name(const struct rr_key_files *files)
{
    return (struct rr_bytes){files->name, strlen(files->name)};
}

struct rr_bytes rr_key_files_key_id(const struct rr_key_files *files)
{
    return (struct rr_bytes){files->alias_id, REGRSA_KEY_ID_SIZE};
}

struct rr_bytes rr_key_files_alias_id(const struct rr_key_files *files)
{
    return (struct rr_bytes){files->alias_id, REGRSA_KEY_ID_SIZE + strlen(files->name)};
}

bool rr_key_files_same_public_key(const struct rr_key_files *one, const struct rr_key_files *other)
{
    char first[REGRSA_FINGERPRINT_SIZE];
    char second[REGRSA_FINGERPRINT_SIZE];

    return regrsa_public_key_fingerprint(regrsa_entry_public(one->entry), first) == REGRSA_OK &&
           regrsa_public_key_fingerprint(regrsa_entry_public(other->entry), second) == REGRSA_OK &&
           strcmp(first, second) == 0;
}

/* ---- Certificates ---------------------------------------------------------------------------- */

size_t rr_key_files_certificate_count(struct rr_key_files *files)
{
    regrsa_chain *chain;

    if (!files->chain && regrsa_chain_parse(&chain, files->entry) == REGRSA_OK &&
        !atomic_compare_exchange_strong(&files->chain, &(regrsa_chain *){NULL}, chain))
        regrsa_chain_free(chain);
    chain = files->chain;
    return chain && regrsa_chain_matches(chain) ? regrsa_chain_get_order(chain)->current_count : 0;
}

struct rr_bytes rr_key_files_certificate(const struct rr_key_files *files, size_t index,
                                         regrsa_certificate_part part)
{
    struct rr_bytes bytes = {0};

    bytes.data = regrsa_chain_part(files->chain, &bytes.size, index, part);
    return bytes;
}

bool rr_key_files_order_is_outdated(const struct rr_key_files *files)
{
    const regrsa_chain *chain = files->chain;

    return chain && time(NULL) >= regrsa_chain_get_order(chain)->valid_until;
}

/* ---- Keys ------------------------------------------------------------------------------------ */

EVP_PKEY *rr_key_files_public_key(struct rr_key_files *files)
{
    uint8_t der[2 * REGRSA_MAX_KEY_SIZE];
    const uint8_t *next = der;
    size_t size;

    if (files->public_key || !rr_libctx() ||
        regrsa_public_key_encode(regrsa_entry_public(files->entry), der, sizeof(der), &size,
                                 REGRSA_PUBLIC_DER) != REGRSA_OK)
        return files->public_key;

    ERR_set_mark();
    EVP_PKEY *made = d2i_PUBKEY_ex(NULL, &next, (long)size, rr_libctx(), NULL);
    ERR_pop_to_mark();
    if (!atomic_compare_exchange_strong(&files->public_key, &(EVP_PKEY *){NULL}, made))
        EVP_PKEY_free(made);
    return files->public_key;
}

static regrsa_status load(struct rr_key_files *files, const regrsa_key **key,
                          const regrsa_vault *vault)
{
    regrsa_key *loaded = NULL;
    const regrsa_status status =
        files->key ? REGRSA_OK : regrsa_entry_load(vault, &loaded, files->entry);

    if (loaded && !atomic_compare_exchange_strong(&files->key, &(regrsa_key *){NULL}, loaded))
        regrsa_key_free(loaded);
    *key = files->key;
    return status;
}

regrsa_status rr_key_files_load(struct rr_key_files *files, const regrsa_key **key,
                                const regrsa_vault *vault)
{
    regrsa_status status = load(files, key, vault);

    while (status == REGRSA_ERR_WRONG_VAULT && (files = files->earlier))
        status = load(files, key, vault);
    return status;
}

void rr_key_files_unload_all(void)
{
    rr_tables_lock();
    for (struct rr_key_files *files = LIST_FIRST(&all); files; files = LIST_NEXT(files, link))
        regrsa_key_free(atomic_exchange(&files->key, NULL));
    rr_tables_unlock();
}
