// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "settings.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

static bool is_relative(regrsa_setting setting, const char *path)
{
    return path[0] != '/' && (setting != REGRSA_SETTING_PASSPHRASE_FILE || strcmp(path, "-") != 0);
}

/* Links are not resolved, so that one that is pointed elsewhere later is followed there. */
static regrsa_status set_absolute(regrsa_config *config, regrsa_setting setting, const char *path)
{
    char *directory = is_relative(setting, path) ? getcwd(NULL, 0) : NULL;
    char *absolute = NULL;
    regrsa_status status = REGRSA_ERR_MEMORY;

    if (!directory)
        return regrsa_config_set(config, setting, path);
    if (asprintf(&absolute, "%s/%s", directory, path) >= 0) {
        const bool fits = setting != REGRSA_SETTING_SOCKET ||
                          strlen(absolute) < sizeof((struct sockaddr_un){0}.sun_path);

        status = regrsa_config_set(config, setting, fits ? absolute : path);
        free(absolute);
    }
    free(directory);
    return status;
}

/*
 * Only the environment can give a relative path. Its absolute ones are set too, because the choice
 * of a backend depends on whether the vault's source outranks the socket's.
 */
regrsa_status rr_settings_capture(regrsa_config **config)
{
    regrsa_status status = regrsa_config_new(config);
    const regrsa_setting_info *setting;

    for (size_t i = 0; status == REGRSA_OK && (setting = regrsa_setting_at(i)); i++)
        if (setting->is_path &&
            regrsa_config_source(NULL, setting->id) == REGRSA_SOURCE_ENVIRONMENT)
            status = set_absolute(*config, setting->id, regrsa_config_get(NULL, setting->id));
    return status;
}

regrsa_status rr_settings_copy(regrsa_config **config, const regrsa_config *captured)
{
    regrsa_status status = regrsa_config_new(config);
    const regrsa_setting_info *setting;

    for (size_t i = 0; status == REGRSA_OK && (setting = regrsa_setting_at(i)); i++)
        if (regrsa_config_source(captured, setting->id) == REGRSA_SOURCE_CALLER)
            status =
                regrsa_config_set(*config, setting->id, regrsa_config_get(captured, setting->id));
    return status;
}
