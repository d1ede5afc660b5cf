// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The one cache of open vaults, so that a process pays for Argon2 once whatever its front ends. */
#include "lib/backend/process.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/settings/config.h"
#include "lib/settings/table.h"
#include "vault.h"

#include <stdlib.h>
#include <sys/queue.h>
#include <sys/stat.h>

/* The cache holds no reference: an entry goes with its vault's last user. */
struct rr_cached_vault {
    LIST_ENTRY(rr_cached_vault) link;
    regrsa_backend backend;
    char *settings[RR_SETTINGS_END];
    regrsa_vault *vault; /* NULL while this thread of this process is opening it: */
    pthread_t opener;
    uint64_t process;
    uint8_t vault_id[RR_VAULT_ID_BYTES]; /* the file's, for the process backend; else zeros */
};

static LIST_HEAD(, rr_cached_vault) cache = LIST_HEAD_INITIALIZER(cache);

static void free_entry(struct rr_cached_vault *entry)
{
    for (int setting = 0; setting < RR_SETTINGS_END; setting++)
        free(entry->settings[setting]);
    free(entry);
}

/* Leaves `id` alone if the vault is no regular file: a pipe can be read only once. */
static void peek_at_vault_id(uint8_t id[RR_VAULT_ID_BYTES], const regrsa_config *config)
{
    struct stat file;

    if (stat(regrsa_config_get(config, REGRSA_SETTING_VAULT), &file) == 0 &&
        S_ISREG(file.st_mode) && regrsa_vault_read_id(config, id) != REGRSA_OK)
        memset(id, 0, RR_VAULT_ID_BYTES);
}

static struct rr_cached_vault *new_entry(const regrsa_config *config, regrsa_backend backend)
{
    struct rr_cached_vault *entry = calloc(1, sizeof(*entry));

    if (!entry)
        return NULL;
    entry->backend = backend;
    entry->opener = pthread_self();
    entry->process = rr_process_identity();
    if (backend == REGRSA_BACKEND_PROCESS)
        peek_at_vault_id(entry->vault_id, config);
    for (int setting = 0; setting < RR_SETTINGS_END; setting++) {
        const bool matters = setting != REGRSA_SETTING_KEYS && setting != REGRSA_SETTING_BACKEND;
        const char *value = matters ? regrsa_config_get(config, setting) : NULL;

        entry->settings[setting] = strdup(value ? value : "");
        if (!entry->settings[setting]) {
            free_entry(entry);
            return NULL;
        }
    }
    return entry;
}

static bool same_settings(const struct rr_cached_vault *one, const struct rr_cached_vault *other)
{
    for (int setting = 0; setting < RR_SETTINGS_END; setting++) {
        if (strcmp(one->settings[setting], other->settings[setting]) != 0)
            return false;
    }
    return one->backend == other->backend;
}

/* After a rotation, a program that reloads must open the file again. One that is gone still serves.
 */
static bool is_outdated(const struct rr_cached_vault *entry, const struct rr_cached_vault *wanted)
{
    static const uint8_t none[RR_VAULT_ID_BYTES];

    return memcmp(wanted->vault_id, none, sizeof(none)) != 0 &&
           memcmp(wanted->vault_id, entry->vault_id, sizeof(none)) != 0;
}

/* Fails for a vault that its last user is closing, or that only opening again can unlock. */
static bool join(regrsa_vault *vault)
{
    size_t users = atomic_load(&vault->users);
    regrsa_info info = {0};

    if (vault->backend == &rr_process_backend &&
        (rr_process_backend.describe(vault->state, &info) != REGRSA_OK || info.lock_reason))
        return false;
    while (users && !atomic_compare_exchange_weak(&vault->users, &users, users + 1))
        continue;
    return users != 0;
}

/* With the lock held. Waits for an opener that can finish: not a parent's thread, nor this one. */
static regrsa_vault *join_open_vault(const struct rr_cached_vault *wanted)
{
    for (;; rr_wait()) {
        bool is_opening = false;

        for (struct rr_cached_vault *entry = LIST_FIRST(&cache); entry;
             entry = LIST_NEXT(entry, link)) {
            if (!same_settings(entry, wanted) || is_outdated(entry, wanted))
                continue;
            if (entry->vault && join(entry->vault))
                return entry->vault;
            is_opening |= !entry->vault && entry->process == wanted->process &&
                          !pthread_equal(entry->opener, wanted->opener);
        }
        if (!is_opening)
            return NULL;
    }
}

void rr_vault_cache_remove(struct rr_cached_vault *entry)
{
    rr_lock();
    LIST_REMOVE(entry, link);
    rr_wake_waiters();
    rr_unlock();
    free_entry(entry);
}

static regrsa_status open_for_entry(regrsa_vault **vault, struct rr_cached_vault *entry,
                                    const regrsa_config *config)
{
    const regrsa_status status = regrsa_vault_open(vault, config);

    if (status != REGRSA_OK) {
        rr_vault_cache_remove(entry);
        return status;
    }
    (*vault)->listing = entry;
    rr_lock();
    entry->vault = *vault;
    rr_wake_waiters();
    rr_unlock();
    return REGRSA_OK;
}

regrsa_status regrsa_vault_open_shared(regrsa_vault **vault, const regrsa_config *config)
{
    RR_KEEP_HOST_STATE;
    regrsa_backend backend;

    if (!vault)
        return rr_fail_null();
    *vault = NULL;
    if (rr_config_passphrase_source(config, REGRSA_PASSPHRASE_VAULT).bytes)
        return regrsa_vault_open(vault, config);
    RR_TRY(regrsa_config_backend(config, &backend));

    struct rr_cached_vault *entry = new_entry(config, backend);
    if (!entry)
        return rr_fail_memory();
    rr_lock();
    *vault = join_open_vault(entry);
    if (!*vault)
        LIST_INSERT_HEAD(&cache, entry, link);
    rr_unlock();
    if (!*vault)
        return open_for_entry(vault, entry, config);
    free_entry(entry);
    return REGRSA_OK;
}
