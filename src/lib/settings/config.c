// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "config.h"

#include "conf_file.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "table.h"

#include <stdlib.h>

enum { ROLES_END = REGRSA_PASSPHRASE_EXPORT + 1 };

struct regrsa_config {
    char *settings[RR_SETTINGS_END];
    struct {
        const char *bytes; /* borrowed */
        size_t length;
        char *file; /* the vault's is among the settings */
    } passphrases[ROLES_END];
    regrsa_passphrase_fn *callback;
    void *user;
};

static regrsa_status check_role(const regrsa_config *config, regrsa_passphrase_role role)
{
    if (!config)
        return rr_fail(REGRSA_ERR_ARGUMENT, "there is no configuration to set a passphrase in");
    if (role < REGRSA_PASSPHRASE_VAULT || role > REGRSA_PASSPHRASE_EXPORT)
        return rr_fail(REGRSA_ERR_ARGUMENT, "unknown passphrase role %d", (int)role);
    return REGRSA_OK;
}

static regrsa_status replace_text(char **text, const char *value)
{
    RR_KEEP_HOST_STATE;
    char *copy = value ? strdup(value) : NULL;

    if (value && !copy)
        return rr_fail_memory();
    free(*text);
    *text = copy;
    return REGRSA_OK;
}

regrsa_status regrsa_config_new(regrsa_config **config)
{
    RR_KEEP_HOST_STATE;

    if (!config)
        return rr_fail_null();
    *config = calloc(1, sizeof(**config));
    return *config ? REGRSA_OK : rr_fail_memory();
}

void regrsa_config_free(regrsa_config *config)
{
    if (!config)
        return;
    for (int setting = 0; setting < RR_SETTINGS_END; setting++)
        free(config->settings[setting]);
    for (int role = 0; role < ROLES_END; role++)
        free(config->passphrases[role].file);
    free(config);
}

regrsa_status regrsa_config_set(regrsa_config *config, regrsa_setting setting, const char *value)
{
    if (!config)
        return rr_fail_null();
    if (!rr_setting_info(setting))
        return rr_fail(REGRSA_ERR_ARGUMENT, "unknown setting %d", (int)setting);
    if (value)
        RR_TRY(rr_setting_check(setting, value));
    return replace_text(&config->settings[setting], value);
}

static regrsa_source look_up(const regrsa_config *config, regrsa_setting setting,
                             const char **value)
{
    const regrsa_setting_info *info = rr_setting_info(setting);

    *value = NULL;
    if (!info)
        return REGRSA_SOURCE_DEFAULT;
    *value = config ? config->settings[setting] : NULL;
    if (*value)
        return REGRSA_SOURCE_CALLER;
    *value = secure_getenv(info->variable);
    if (*value && **value)
        return REGRSA_SOURCE_ENVIRONMENT;
    *value = rr_conf_file_get(setting);
    if (*value)
        return REGRSA_SOURCE_FILE;
    *value = info->fallback;
    return REGRSA_SOURCE_DEFAULT;
}

const char *regrsa_config_get(const regrsa_config *config, regrsa_setting setting)
{
    const char *value;

    look_up(config, setting, &value);
    return value;
}

regrsa_source regrsa_config_source(const regrsa_config *config, regrsa_setting setting)
{
    const char *value;

    return look_up(config, setting, &value);
}

regrsa_status regrsa_config_set_passphrase(regrsa_config *config, regrsa_passphrase_role role,
                                           const char *passphrase, size_t length)
{
    RR_TRY(check_role(config, role));
    config->passphrases[role].bytes = passphrase;
    config->passphrases[role].length = length;
    return REGRSA_OK;
}

regrsa_status regrsa_config_set_passphrase_file(regrsa_config *config, regrsa_passphrase_role role,
                                                const char *path)
{
    RR_TRY(check_role(config, role));
    if (role == REGRSA_PASSPHRASE_VAULT)
        return regrsa_config_set(config, REGRSA_SETTING_PASSPHRASE_FILE, path);
    return replace_text(&config->passphrases[role].file, path);
}

regrsa_status regrsa_config_set_passphrase_callback(regrsa_config *config,
                                                    regrsa_passphrase_fn *callback, void *user)
{
    if (!config)
        return rr_fail_null();
    config->callback = callback;
    config->user = user;
    return REGRSA_OK;
}

struct rr_passphrase_source rr_config_passphrase_source(const regrsa_config *config,
                                                        regrsa_passphrase_role role)
{
    static const regrsa_config nothing_set;
    const regrsa_config *given = config ? config : &nothing_set;

    return (struct rr_passphrase_source){
        .bytes = given->passphrases[role].bytes,
        .length = given->passphrases[role].length,
        .file = role == REGRSA_PASSPHRASE_VAULT
                    ? regrsa_config_get(config, REGRSA_SETTING_PASSPHRASE_FILE)
                    : given->passphrases[role].file,
        .callback = given->callback,
        .user = given->user,
    };
}
