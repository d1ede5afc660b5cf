// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "vault_write.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/pem/armour.h"
#include "vault_id.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every user of regrsa must be able to look for regrsa.conf, whatever root's umask. */
static bool make_directory(const char *path)
{
    return mkdir(path, 0755) == 0 &&
           (strcmp(path, REGRSA_DEFAULT_KEYS) != 0 || chmod(path, 0755) == 0);
}

regrsa_status rr_vault_prepare_new_path(const regrsa_config *config)
{
    const char *path = regrsa_config_get(config, REGRSA_SETTING_VAULT);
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

regrsa_status rr_vault_check_single_name(const regrsa_config *config)
{
    const char *path = regrsa_config_get(config, REGRSA_SETTING_VAULT);
    struct stat file;

    if (stat(path, &file) != 0 || file.st_nlink <= 1)
        return REGRSA_OK;
    return rr_fail_hint(REGRSA_ERR_ARGUMENT,
                        "\"find -samefile\" finds it; make it a symbolic link, or a copy if it is "
                        "a backup",
                        "the vault \"%s\" has a second hard link, which would stay unchanged",
                        path);
}

/* A prompt can stay open for long, and what was put there meanwhile must not be lost. */
static regrsa_status check_unchanged(const struct rr_vault_file *old, const regrsa_config *config)
{
    RR_AUTO_VAULT_FILE current = NULL;

    RR_TRY(rr_vault_file_read(&current, config));
    if (!regrsa_vault_ids_are_related(current->vault_id, old->vault_id))
        return rr_fail(REGRSA_ERR_BUSY, "another vault has taken this one's place");
    if (current->size != old->size || memcmp(current->content, old->content, old->size) != 0)
        return rr_fail_hint(REGRSA_ERR_BUSY, "start again, with a passphrase that it has now",
                            "another process changed the vault meanwhile");
    return rr_vault_check_single_name(config);
}

/*
 * Two writers that read the same content lock the same file, unless one has already replaced it;
 * then the other's check fails. Any reader could hold the lock for ever, so nobody waits for it.
 */
static regrsa_status replace_if_unchanged(struct rr_bytes text, const struct rr_vault_file *old,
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
        status = rr_rewrite_file(path, text.data, text.size);
    if (lock >= 0) {
        flock(lock, LOCK_UN); /* a child that was forked meanwhile shares it */
        close(lock);
    }
    return status;
}

regrsa_status rr_vault_file_write(const struct rr_vault_file *file, const struct rr_vault_file *old,
                                  const regrsa_config *config)
{
    const size_t capacity = 2 * sizeof(file->content);
    uint8_t *text = malloc(capacity);
    size_t size = 0;

    if (!text)
        return rr_fail_memory();

    regrsa_status status =
        rr_armour(text, capacity, &size, file->content, file->size, REGRSA_VAULT_LABEL);
    if (status == REGRSA_OK && old)
        status = replace_if_unchanged((struct rr_bytes){text, size}, old, config);
    else if (status == REGRSA_OK)
        status = regrsa_write_file(regrsa_config_get(config, REGRSA_SETTING_VAULT), text, size, 0);
    free(text);
    return status;
}

regrsa_status rr_vault_file_sync(const regrsa_config *config)
{
    const char *path = regrsa_config_get(config, REGRSA_SETTING_VAULT);
    char *target = realpath(path, NULL);
    const int directory = target ? open(dirname(target), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    regrsa_status status = REGRSA_OK;

    /* EINVAL is from a file system that has nothing to sync for a directory. */
    if (directory < 0 || (fsync(directory) != 0 && errno != EINVAL))
        status = rr_fail_errno("cannot make sure that the vault \"%s\" is on the disk", path);
    if (directory >= 0)
        close(directory);
    free(target);
    return status;
}
