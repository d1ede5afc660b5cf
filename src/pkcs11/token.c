// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "token.h"

#include <stdlib.h>

enum { KEYS_READ_AHEAD = 256 };

struct rr_item {
    regrsa_entry *_Atomic entry;
    regrsa_chain *_Atomic chain;
    regrsa_key *_Atomic key;
};

struct rr_token *rr_token_new(void)
{
    struct rr_token *token = calloc(1, sizeof(*token));

    if (!token)
        return NULL;
    if (regrsa_directory_open(&token->directory, NULL) == REGRSA_OK)
        token->count = regrsa_directory_count(token->directory);
    token->items = calloc(token->count + 1, sizeof(*token->items));
    if (!token->items) {
        regrsa_directory_close(token->directory);
        free(token);
        return NULL;
    }
    token->has_passphrase_file = regrsa_config_get(NULL, REGRSA_SETTING_PASSPHRASE_FILE) != NULL;
    return token;
}

static void close_vault(struct rr_token *token)
{
    regrsa_vault_close(atomic_exchange(&token->vault, NULL));
    for (size_t i = 0; i < token->count; i++)
        regrsa_key_free(atomic_exchange(&token->items[i].key, NULL));
}

void rr_token_free(struct rr_token *token)
{
    if (!token)
        return;
    close_vault(token);
    for (size_t i = 0; i < token->count; i++) {
        regrsa_chain_free(token->items[i].chain);
        regrsa_entry_free(token->items[i].entry);
    }
    regrsa_directory_close(token->directory);
    free(token->items);
    free(token);
}

/* ---- Files ----------------------------------------------------------------------------------- */

const regrsa_entry *rr_token_entry(struct rr_token *token, size_t index)
{
    struct rr_item *item = &token->items[index];
    regrsa_entry *entry;

    if (!item->entry &&
        regrsa_entry_read(&entry, regrsa_directory_path(token->directory, index)) == REGRSA_OK &&
        !atomic_compare_exchange_strong(&item->entry, &(regrsa_entry *){NULL}, entry))
        regrsa_entry_free(entry);
    return item->entry;
}

const regrsa_chain *rr_token_chain(struct rr_token *token, size_t index)
{
    struct rr_item *item = &token->items[index];
    const regrsa_entry *entry = rr_token_entry(token, index);
    regrsa_chain *chain;

    if (entry && !item->chain && regrsa_chain_parse(&chain, entry) == REGRSA_OK &&
        !atomic_compare_exchange_strong(&item->chain, &(regrsa_chain *){NULL}, chain))
        regrsa_chain_free(chain);
    return item->chain && regrsa_chain_matches(item->chain) ? item->chain : NULL;
}

void rr_token_read_ahead(struct rr_token *token)
{
    if (atomic_exchange(&token->has_read_ahead, true))
        return;
    for (size_t i = 0; i < token->count && i < KEYS_READ_AHEAD; i++)
        rr_token_entry(token, i);
}

/* ---- The vault ------------------------------------------------------------------------------- */

/* 0 if there is none. Only an open vault fixes the choice: the agent or the device may yet come. */
static regrsa_backend current_backend(const struct rr_token *token)
{
    regrsa_backend backend;

    if (token->vault)
        return token->vault_backend;
    return regrsa_config_backend(NULL, &backend) == REGRSA_OK ? backend : 0;
}

bool rr_token_hides_keys(const struct rr_token *token)
{
    return current_backend(token) == REGRSA_BACKEND_PROCESS && !token->has_passphrase_file;
}

static bool device_is_locked(const struct rr_token *token)
{
    const regrsa_vault *vault = token->vault;
    regrsa_info info;

    return (vault ? regrsa_vault_info(vault, &info, sizeof(info))
                  : regrsa_backend_info(NULL, &info, sizeof(info))) == REGRSA_OK &&
           info.lock_reason != REGRSA_UNLOCKED;
}

bool rr_token_awaits_pin(const struct rr_token *token)
{
    if (rr_token_hides_keys(token))
        return !token->vault;
    return current_backend(token) == REGRSA_BACKEND_KERNEL && !token->has_passphrase_file &&
           device_is_locked(token);
}

static regrsa_status open_vault(struct rr_token *token, const regrsa_config *config)
{
    regrsa_vault *vault;
    regrsa_info info;
    regrsa_status status = regrsa_vault_open_shared(&vault, config);

    if (status == REGRSA_OK)
        status = regrsa_vault_info(vault, &info, sizeof(info));
    if (status == REGRSA_OK)
        token->vault_backend = info.backend;
    if (status != REGRSA_OK ||
        !atomic_compare_exchange_strong(&token->vault, &(regrsa_vault *){NULL}, vault))
        regrsa_vault_close(vault);
    return status;
}

static regrsa_status require_vault(struct rr_token *token)
{
    if (token->vault)
        return REGRSA_OK;
    return rr_token_hides_keys(token) ? REGRSA_ERR_LOCKED : open_vault(token, NULL);
}

void rr_token_open_ahead(struct rr_token *token)
{
    if (!atomic_exchange(&token->has_opened_ahead, true))
        require_vault(token);
}

CK_RV rr_token_key(struct rr_token *token, const regrsa_key **key, size_t index)
{
    struct rr_item *item = &token->items[index];
    regrsa_status status = require_vault(token);
    regrsa_key *loaded = NULL;

    if (status == REGRSA_OK && !item->key)
        status = regrsa_entry_load(token->vault, &loaded, rr_token_entry(token, index));
    if (loaded && !atomic_compare_exchange_strong(&item->key, &(regrsa_key *){NULL}, loaded))
        regrsa_key_free(loaded);
    *key = item->key;
    return rr_token_error(token, status, CKR_FUNCTION_FAILED);
}

/* The PIN is lent to the library, which wipes its own copy. */
static regrsa_status use_pin(struct rr_token *token, const CK_UTF8CHAR *pin, size_t pin_len)
{
    regrsa_config *config;
    regrsa_status status = regrsa_config_new(&config);

    if (status == REGRSA_OK)
        status = regrsa_config_set_passphrase(config, REGRSA_PASSPHRASE_VAULT, (const char *)pin,
                                              pin_len);
    if (status == REGRSA_OK)
        status = rr_token_hides_keys(token) ? open_vault(token, config) : regrsa_unlock(config);
    regrsa_config_free(config);
    return status;
}

CK_RV rr_token_log_in(struct rr_token *token, const CK_UTF8CHAR *pin, size_t pin_len)
{
    const bool is_expected = atomic_exchange(&token->expects_second_login, false);

    /* Some clients take even "already logged in" for a failure. */
    if (!rr_token_awaits_pin(token))
        return rr_token_hides_keys(token) && !is_expected ? CKR_USER_ALREADY_LOGGED_IN : CKR_OK;
    if (!pin || pin_len == 0 || pin_len > REGRSA_MAX_PASSPHRASE_SIZE)
        return CKR_PIN_INCORRECT;

    const regrsa_status status = use_pin(token, pin, pin_len);
    if (status == REGRSA_ERR_PASSPHRASE)
        return CKR_PIN_INCORRECT;
    /* Such as a missing CAP_SYS_ADMIN: trying another PIN would not help. */
    if (status == REGRSA_ERR_PERMISSION)
        return CKR_FUNCTION_REJECTED;
    return rr_token_error(token, status, CKR_FUNCTION_FAILED);
}

void rr_token_log_out(struct rr_token *token)
{
    if (rr_token_hides_keys(token))
        close_vault(token);
}

CK_RV rr_token_error(const struct rr_token *token, regrsa_status status, CK_RV bad_input)
{
    switch (status) {
    case REGRSA_OK:
        return CKR_OK;
    case REGRSA_ERR_MEMORY:
        return CKR_HOST_MEMORY;
    case REGRSA_ERR_INPUT:
    case REGRSA_ERR_DECRYPT:
        return bad_input;
    case REGRSA_ERR_LOCKED:
        return rr_token_awaits_pin(token) ? CKR_USER_NOT_LOGGED_IN : CKR_DEVICE_ERROR;
    case REGRSA_ERR_KEY_USAGE:
        return CKR_KEY_FUNCTION_NOT_PERMITTED;
    case REGRSA_ERR_WRONG_VAULT:
    case REGRSA_ERR_ALTERED:
        return CKR_FUNCTION_FAILED;
    default:
        return CKR_DEVICE_ERROR;
    }
}
