// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "identities.h"

#include "cli/io/report.h"
#include "public_line.h"

/* Gives REGRSA_ERR_CANCELLED if `visit`, which may be NULL, wants no more. */
static regrsa_status visit_file(const char *path, rr_ssh_identity_fn *visit, void *user)
{
    struct rr_ssh_public_key public_key;
    regrsa_entry *entry;

    regrsa_status status = regrsa_entry_read(&entry, path);
    if (status == REGRSA_OK)
        status = rr_ssh_encode_public_key(&public_key, regrsa_entry_public(entry));
    if (status == REGRSA_OK && visit &&
        !visit(user, &(struct rr_ssh_identity){path, entry, {public_key.blob, public_key.size}}))
        status = REGRSA_ERR_CANCELLED;
    regrsa_entry_free(entry);
    return status;
}

static bool open_directory(regrsa_directory **directory, const struct rr_ssh_keys *keys)
{
    *directory = NULL;
    return *keys->paths ||
           rr_check(regrsa_directory_open(directory, keys->config), "cannot list the keys");
}

void rr_ssh_each_identity(const struct rr_ssh_keys *keys, rr_ssh_identity_fn *visit, void *user)
{
    regrsa_directory *directory;

    if (!open_directory(&directory, keys))
        return;
    for (size_t i = 0;; i++) {
        const char *path = directory ? regrsa_directory_path(directory, i) : keys->paths[i];

        if (!path || visit_file(path, visit, user) == REGRSA_ERR_CANCELLED)
            break;
    }
    regrsa_directory_close(directory);
}

bool rr_ssh_check_keys(const struct rr_ssh_keys *keys)
{
    regrsa_directory *directory;
    bool is_usable = open_directory(&directory, keys);

    regrsa_directory_close(directory);
    for (const char *const *path = keys->paths; is_usable && *path; path++) {
        const regrsa_status status = visit_file(*path, NULL, NULL);

        /* sshd's agent must run before a host key may be sealed. */
        if (status == REGRSA_ERR_NOT_SEALED)
            rr_note("warning: \"%s\" is not a sealed key, and is not offered until it is one",
                    *path);
        else
            is_usable = rr_check(status, "cannot offer \"%s\"", *path);
    }
    return is_usable;
}

regrsa_status rr_ssh_load(regrsa_key **key, const struct rr_ssh_keys *keys,
                          const struct rr_ssh_identity *identity)
{
    regrsa_vault *opened = NULL;

    *key = NULL;
    regrsa_status status = keys->vault ? REGRSA_OK : regrsa_vault_open(&opened, keys->config);
    if (status == REGRSA_OK)
        status = regrsa_entry_load(opened ? opened : keys->vault, key, identity->entry);
    regrsa_vault_close(opened);
    return status;
}
