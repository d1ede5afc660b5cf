// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Creates a vault file, and changes its passphrase. */
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/host_state.h"
#include "lib/pem/armour.h"
#include "lib/plaintext/slots/vault_change.h"
#include "lib/settings/conf_file.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KDF_PASSES = 3, KDF_LANES = 4 }; /* RFC 9106's second recommendation */

struct text {
    uint8_t bytes[512];
    size_t size;
};

static regrsa_status encode(struct text *text, struct rr_vault_file *file)
{
    RR_TRY(rr_vault_file_checksum(file->checksum, file));
    return rr_armour(text->bytes, sizeof(text->bytes), &text->size, file, sizeof(*file),
                     REGRSA_VAULT_LABEL);
}

static regrsa_status check_kdf_request(uint32_t kdf_mib)
{
    if (kdf_mib <= REGRSA_MAX_KDF_MIB)
        return REGRSA_OK;
    return rr_fail(REGRSA_ERR_LIMIT, "the KDF's memory must be 1 to %d MiB, not %u",
                   REGRSA_MAX_KDF_MIB, kdf_mib);
}

/* Every user of regrsa must be able to look for regrsa.conf, whatever root's umask. */
static bool make_directory(const char *path)
{
    return mkdir(path, 0755) == 0 &&
           (strcmp(path, REGRSA_DEFAULT_KEYS) != 0 || chmod(path, 0755) == 0);
}

/* Finds out what it can before anyone is asked to choose a passphrase. */
static regrsa_status prepare_new_path(const char *path)
{
    struct stat existing;

    if (lstat(path, &existing) == 0)
        return rr_fail_hint(REGRSA_ERR_EXISTS,
                            "replacing a vault would lose its keys; choose another path",
                            "\"%s\" already exists", path);

    char *copy = strdup(path);
    if (!copy)
        return rr_fail_memory();

    const char *directory = dirname(copy);
    regrsa_status status = REGRSA_OK;
    if ((stat(directory, &existing) != 0 && !make_directory(directory)) ||
        eaccess(directory, W_OK) != 0) {
        status = rr_fail_errno("cannot create the vault \"%s\"", path);
        rr_set_hint("name a path in a directory that you may write to, in REGRSA_VAULT");
    }
    free(copy);
    return status;
}

regrsa_status regrsa_vault_create(const regrsa_config *config, uint32_t kdf_mib)
{
    RR_KEEP_HOST_STATE;
    const char *path = regrsa_config_get(config, REGRSA_SETTING_VAULT);
    struct rr_vault_file file = {
        .version = RR_VAULT_VERSION,
        .kdf = RR_KDF_ARGON2ID,
        .kdf_kib = (kdf_mib ? kdf_mib : REGRSA_DEFAULT_KDF_MIB) * RR_KIB_PER_MIB,
        .kdf_passes = KDF_PASSES,
        .kdf_lanes = KDF_LANES,
    };
    struct text text;

    memcpy(file.magic, RR_VAULT_MAGIC, sizeof(file.magic));
    RR_TRY(rr_conf_file_check());
    RR_TRY(check_kdf_request(kdf_mib));
    RR_TRY(prepare_new_path(path));
    RR_TRY(rr_master_key_create(&file, config));
    RR_TRY(encode(&text, &file));
    return regrsa_write_file(path, text.bytes, text.size, 0);
}

/* A prompt can stay open for long, and what was put there meanwhile must not be lost. */
static regrsa_status check_unchanged(const struct rr_vault_file *old, const regrsa_config *config)
{
    struct rr_vault_file current;

    RR_TRY(rr_vault_file_read(&current, config));
    if (memcmp(current.vault_id, old->vault_id, RR_VAULT_ID_BYTES) != 0)
        return rr_fail(REGRSA_ERR_BUSY, "another vault has taken this one's place");
    if (memcmp(&current, old, sizeof(current)) != 0)
        return rr_fail_hint(REGRSA_ERR_BUSY, "start again, with the passphrase that it has now",
                            "another process changed the vault's passphrase meanwhile");
    return REGRSA_OK;
}

/*
 * Two writers that read the same content lock the same file, unless one has already replaced it;
 * then the other's check fails. Any reader could hold the lock for ever, so nobody waits for it.
 */
static regrsa_status replace_if_unchanged(const struct text *text, const struct rr_vault_file *old,
                                          const regrsa_config *config)
{
    const char *path = regrsa_config_get(config, REGRSA_SETTING_VAULT);
    const int flags = O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    int lock = open(path, O_RDWR | flags); /* NFS locks only what is open for writing */
    regrsa_status status;

    if (lock < 0)
        lock = open(path, O_RDONLY | flags);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        status = check_unchanged(old, config);
    else if (errno == EWOULDBLOCK)
        status = rr_fail(REGRSA_ERR_BUSY, "another process is changing the vault \"%s\"", path);
    else
        status = rr_fail_errno("cannot lock the vault \"%s\"", path);
    if (status == REGRSA_OK)
        status = rr_rewrite_file(path, text->bytes, text->size);
    if (lock >= 0) {
        flock(lock, LOCK_UN); /* a child that was forked meanwhile shares it */
        close(lock);
    }
    return status;
}

regrsa_status regrsa_vault_change_passphrase(const regrsa_config *config, uint32_t kdf_mib)
{
    RR_KEEP_HOST_STATE;
    struct rr_vault_file old;
    struct text text;

    RR_TRY(check_kdf_request(kdf_mib));
    RR_TRY(rr_vault_file_read(&old, config));

    struct rr_vault_file file = old;
    RR_TRY(rr_master_key_rewrap(&file, config, kdf_mib ? kdf_mib * RR_KIB_PER_MIB : old.kdf_kib));
    RR_TRY(encode(&text, &file));
    return replace_if_unchanged(&text, &old, config);
}
