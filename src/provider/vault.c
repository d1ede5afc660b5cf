// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "vault.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/params.h>
#include <pthread.h>
#include <string.h>

/* Library contexts whose settings agree share one of these. */
struct rr_shared_vault {
    struct rr_shared_vault *next;
    regrsa_config *config;
    regrsa_vault *vault;
    unsigned int users;
};

/* Held while a vault opens, so that threads which start together pay for Argon2 once. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rr_shared_vault *open_vaults;

/* OpenSSL writes straight into the library's buffer, which the library wipes. */
static regrsa_status ask_application(void *user, char *buffer, size_t capacity, size_t *length,
                                     regrsa_passphrase_role role, int is_new)
{
    const struct rr_prompt *prompt = user;
    char subject[] = "the regrsa vault";
    const OSSL_PARAM params[] = {
        OSSL_PARAM_utf8_string(OSSL_PASSPHRASE_PARAM_INFO, subject, sizeof(subject) - 1),
        OSSL_PARAM_END,
    };

    (void)role;
    (void)is_new;
    /* No vault has an empty passphrase; it is how Apache and others decline to give one. */
    if (!prompt->callback ||
        !prompt->callback(buffer, capacity, length, params, prompt->argument) || *length == 0)
        return REGRSA_ERR_NO_PASSPHRASE;
    return REGRSA_OK;
}

/* Copies what the environment supplies too: a server may clear it later. */
static regrsa_status apply_settings(regrsa_config *config, const struct rr_provider *provider)
{
    regrsa_status status = REGRSA_OK;

    for (size_t i = 0; i < RR_SETTING_COUNT && status == REGRSA_OK; i++) {
        const char *value = provider->configured[i];

        if (!value || !*value)
            value = regrsa_config_get(config, rr_settings[i].id);
        status = regrsa_config_set(config, rr_settings[i].id, value);
    }
    return status;
}

static bool same_settings(const regrsa_config *one, const regrsa_config *other)
{
    for (size_t i = 0; i < RR_SETTING_COUNT; i++) {
        const char *a = regrsa_config_get(one, rr_settings[i].id);
        const char *b = regrsa_config_get(other, rr_settings[i].id);

        if (strcmp(a ? a : "", b ? b : "") != 0)
            return false;
    }
    return true;
}

static struct rr_shared_vault *find_open_vault(const regrsa_config *config)
{
    struct rr_shared_vault *shared = open_vaults;

    while (shared && !same_settings(shared->config, config))
        shared = shared->next;
    return shared;
}

static void discard(struct rr_shared_vault *shared)
{
    regrsa_vault_close(shared->vault);
    regrsa_config_free(shared->config);
    OPENSSL_free(shared);
}

static regrsa_status join_or_open(struct rr_provider *provider, struct rr_prompt *prompt)
{
    struct rr_shared_vault *fresh = OPENSSL_zalloc(sizeof(*fresh));

    if (!fresh)
        return REGRSA_ERR_MEMORY;

    regrsa_status status = regrsa_config_new(&fresh->config);
    if (status == REGRSA_OK)
        status = apply_settings(fresh->config, provider);
    if (status == REGRSA_OK)
        provider->vault = find_open_vault(fresh->config);
    if (provider->vault) {
        provider->vault->users++;
        discard(fresh);
        return REGRSA_OK;
    }

    /* The configuration outlives `prompt`, but from here on it is only compared. */
    if (status == REGRSA_OK)
        status = regrsa_config_set_passphrase_callback(fresh->config, ask_application, prompt);
    if (status == REGRSA_OK)
        status = regrsa_vault_open(&fresh->vault, fresh->config);
    if (status != REGRSA_OK) {
        discard(fresh);
        return status;
    }
    fresh->users = 1;
    fresh->next = open_vaults;
    provider->vault = open_vaults = fresh;
    return REGRSA_OK;
}

regrsa_status rr_acquire_vault(struct rr_provider *provider, const regrsa_vault **vault,
                               struct rr_prompt prompt)
{
    pthread_mutex_lock(&lock);
    const regrsa_status status = provider->vault ? REGRSA_OK : join_or_open(provider, &prompt);
    *vault = provider->vault ? provider->vault->vault : NULL;
    pthread_mutex_unlock(&lock);
    return status;
}

void rr_release_vault(struct rr_provider *provider)
{
    struct rr_shared_vault *shared = provider->vault;

    if (!shared)
        return;
    pthread_mutex_lock(&lock);
    if (--shared->users == 0) {
        struct rr_shared_vault **link = &open_vaults;

        while (*link != shared)
            link = &(*link)->next;
        *link = shared->next;
        discard(shared);
    }
    pthread_mutex_unlock(&lock);
    provider->vault = NULL;
}
