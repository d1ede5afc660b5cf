// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "login.h"

#include "settings.h"

#include <pthread.h>

/* Threads that log in together take turns, so that only the first pays for Argon2id. */
static pthread_mutex_t pin_mutex = PTHREAD_MUTEX_INITIALIZER;

void rr_login_init(struct rr_login *login, const regrsa_config *config)
{
    login->config = config;
    login->has_passphrase_file = regrsa_config_get(config, REGRSA_SETTING_PASSPHRASE_FILE) != NULL;
}

void rr_login_after_fork(void)
{
    pthread_mutex_init(&pin_mutex, NULL);
}

/* ---- The state ------------------------------------------------------------------------------- */

/* 0 if there is none. Only an open vault fixes the choice: the agent or the device may yet come. */
static regrsa_backend current_backend(const struct rr_login *login)
{
    regrsa_backend backend;

    if (login->vault)
        return login->vault_backend;
    return regrsa_config_backend(login->config, &backend) == REGRSA_OK ? backend : 0;
}

bool rr_login_needs_pin(const struct rr_login *login)
{
    return !login->has_passphrase_file && current_backend(login) == REGRSA_BACKEND_PROCESS;
}

bool rr_login_is_by_pin(const struct rr_login *login)
{
    return login->vault && rr_login_needs_pin(login);
}

bool rr_login_hides_keys(const struct rr_login *login)
{
    return !login->vault && rr_login_needs_pin(login);
}

static bool device_is_locked(const struct rr_login *login)
{
    const regrsa_vault *vault = login->vault;
    regrsa_info info;

    return (vault ? regrsa_vault_info(vault, &info, sizeof(info))
                  : regrsa_backend_info(login->config, &info, sizeof(info))) == REGRSA_OK &&
           info.lock_reason != REGRSA_UNLOCKED;
}

bool rr_login_awaits_pin(const struct rr_login *login)
{
    if (login->has_passphrase_file)
        return false;

    const regrsa_backend backend = current_backend(login);
    return backend == REGRSA_BACKEND_PROCESS
               ? !login->vault
               : backend == REGRSA_BACKEND_KERNEL && device_is_locked(login);
}

CK_RV rr_login_error(const struct rr_login *login, regrsa_status status, CK_RV bad_input)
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
        return rr_login_awaits_pin(login) ? CKR_USER_NOT_LOGGED_IN : CKR_DEVICE_ERROR;
    case REGRSA_ERR_KEY_USAGE:
        return CKR_KEY_FUNCTION_NOT_PERMITTED;
    case REGRSA_ERR_WRONG_VAULT:
    case REGRSA_ERR_ALTERED:
        return CKR_FUNCTION_FAILED;
    default:
        return CKR_DEVICE_ERROR;
    }
}

/* ---- The vault ------------------------------------------------------------------------------- */

static regrsa_status open_vault(struct rr_login *login, const regrsa_config *config)
{
    regrsa_vault *vault;
    regrsa_info info;
    regrsa_status status = regrsa_vault_open_shared(&vault, config);

    if (status == REGRSA_OK)
        status = regrsa_vault_info(vault, &info, sizeof(info));
    if (status == REGRSA_OK)
        login->vault_backend = info.backend;
    if (status != REGRSA_OK ||
        !atomic_compare_exchange_strong(&login->vault, &(regrsa_vault *){NULL}, vault))
        regrsa_vault_close(vault);
    return status;
}

static regrsa_status require_vault(struct rr_login *login)
{
    if (login->vault)
        return REGRSA_OK;
    return rr_login_needs_pin(login) ? REGRSA_ERR_LOCKED : open_vault(login, login->config);
}

/* A wrong passphrase file must not make every search pay for Argon2id. */
void rr_login_open_ahead(struct rr_login *login)
{
    if (current_backend(login) != REGRSA_BACKEND_PROCESS ||
        !atomic_exchange(&login->has_tried_passphrase_file, true))
        require_vault(login);
}

void rr_login_close_vault(struct rr_login *login)
{
    if (!login->vault)
        return;
    rr_key_files_unload_all();
    regrsa_vault_close(atomic_exchange(&login->vault, NULL));
}

CK_RV rr_login_load_key(struct rr_login *login, const regrsa_key **key, struct rr_key_files *files)
{
    regrsa_status status = require_vault(login);

    if (status == REGRSA_OK)
        status = rr_key_files_load(files, key, login->vault);
    return rr_login_error(login, status, CKR_FUNCTION_FAILED);
}

/* ---- The PIN --------------------------------------------------------------------------------- */

/* The PIN is lent to the library, which wipes its own copy. */
static regrsa_status use_pin(struct rr_login *login, const CK_UTF8CHAR *pin, size_t pin_len)
{
    regrsa_config *config;
    regrsa_status status = rr_settings_copy(&config, login->config);

    if (status == REGRSA_OK)
        status = regrsa_config_set_passphrase(config, REGRSA_PASSPHRASE_VAULT, (const char *)pin,
                                              pin_len);
    if (status == REGRSA_OK)
        status = rr_login_needs_pin(login) ? open_vault(login, config) : regrsa_unlock(config);
    regrsa_config_free(config);
    return status;
}

static CK_RV log_in(struct rr_login *login, const CK_UTF8CHAR *pin, size_t pin_len)
{
    const bool is_expected = atomic_exchange(&login->expects_second_login, false);

    /* Some clients take even "already logged in" for a failure. */
    if (!rr_login_awaits_pin(login))
        return rr_login_is_by_pin(login) && !is_expected ? CKR_USER_ALREADY_LOGGED_IN : CKR_OK;
    if (!pin || pin_len == 0 || pin_len > REGRSA_MAX_PASSPHRASE_SIZE)
        return CKR_PIN_INCORRECT;

    const regrsa_status status = use_pin(login, pin, pin_len);
    if (status == REGRSA_ERR_PASSPHRASE)
        return CKR_PIN_INCORRECT;
    /* Such as a missing CAP_SYS_ADMIN: trying another PIN would not help. */
    if (status == REGRSA_ERR_PERMISSION)
        return CKR_FUNCTION_REJECTED;
    return rr_login_error(login, status, CKR_FUNCTION_FAILED);
}

CK_RV rr_login_with_pin(struct rr_login *login, const CK_UTF8CHAR *pin, size_t pin_len)
{
    pthread_mutex_lock(&pin_mutex);
    const CK_RV result = log_in(login, pin, pin_len);
    pthread_mutex_unlock(&pin_mutex);
    return result;
}
