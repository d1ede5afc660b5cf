// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "table.h"

#include "lib/base/error.h"

#include <stdio.h>

/* In the order of their numbers. */
static const regrsa_setting_info settings[] = {
    {REGRSA_SETTING_VAULT, true, "vault", "REGRSA_VAULT", REGRSA_DEFAULT_VAULT, "FILE",
     "the vault"},
    {REGRSA_SETTING_PASSPHRASE_FILE, true, "passphrase-file", "REGRSA_PASSPHRASE_FILE", NULL,
     "FILE", "read the vault's passphrase from FILE"},
    {REGRSA_SETTING_BACKEND, false, "backend", "REGRSA_BACKEND", "auto", "NAME",
     "auto, kernel, agent or process"},
    {REGRSA_SETTING_ENGINE, false, "engine", "REGRSA_ENGINE", "auto", "NAME",
     "auto, or an engine such as mulx"},
    {REGRSA_SETTING_SOCKET, true, "socket", "REGRSA_SOCKET", REGRSA_DEFAULT_SOCKET, "PATH",
     "the agent's socket"},
    {REGRSA_SETTING_KEYS, true, "keys", "REGRSA_KEYS", REGRSA_DEFAULT_KEYS, "DIR",
     "the directory of named keys"},
    {REGRSA_SETTING_MEMFD_SECRET, false, "memfd-secret", "REGRSA_MEMFD_SECRET", "auto", "MODE",
     "auto, or required by the process backend"},
    {REGRSA_SETTING_CORE_DUMPS, false, "core-dumps", "REGRSA_CORE_DUMPS", "forbid", "MODE",
     "forbid, or allow in a program that has a secret"},
    {REGRSA_SETTING_INIT_ON_FREE, false, "init-on-free", "REGRSA_INIT_ON_FREE", "required", "MODE",
     "required, or optional, which may leak a passphrase"},
    {REGRSA_SETTING_TCTI, false, "tcti", "REGRSA_TCTI", "device:/dev/tpmrm0", "TCTI",
     "the TPM; by default device:/dev/tpmrm0"},
};

static_assert(sizeof(settings) / sizeof(*settings) == RR_SETTINGS_END - 1, "a row for each");
static_assert(RR_SETTINGS_END <= REGRSA_MAX_SETTINGS, "callers' arrays hold them all");

const regrsa_setting_info *regrsa_setting_at(size_t index)
{
    return index < sizeof(settings) / sizeof(*settings) ? &settings[index] : NULL;
}

const regrsa_setting_info *rr_setting_info(regrsa_setting setting)
{
    return regrsa_setting_at((size_t)setting - 1);
}

const char *regrsa_backend_name(regrsa_backend backend)
{
    static const char *const names[] = {
        [REGRSA_BACKEND_KERNEL] = "kernel",
        [REGRSA_BACKEND_PROCESS] = "process",
        [REGRSA_BACKEND_AGENT] = "agent",
    };

    return (size_t)backend < sizeof(names) / sizeof(*names) ? names[backend] : NULL;
}

regrsa_status rr_parse_backend(regrsa_backend *backend, const char *name)
{
    for (*backend = REGRSA_BACKEND_KERNEL; regrsa_backend_name(*backend); ++*backend) {
        if (strcmp(name, regrsa_backend_name(*backend)) == 0)
            return REGRSA_OK;
    }
    *backend = 0;
    if (strcmp(name, "auto") == 0)
        return REGRSA_OK;
    return rr_fail_hint(REGRSA_ERR_ARGUMENT, "the backends are auto, kernel, agent and process",
                        "unknown backend \"%s\"", name);
}

/* An engine that is built in several ways has adjacent rows of one name. */
const char *regrsa_engine_name(size_t index)
{
    const struct rr_engine *engine = rr_engines;

    for (; index > 0 && engine->name; engine++)
        index -= !engine[1].name || strcmp(engine->name, engine[1].name) != 0;
    return engine->name;
}

static const char *list_engines(void)
{
    static _Thread_local char list[80];
    size_t count = 0;

    while (regrsa_engine_name(count))
        count++;
    strcpy(list, "the engines are auto");
    while (count-- > 0) {
        const size_t length = strlen(list);

        (void)snprintf(list + length, sizeof(list) - length, count ? ", %s" : " and %s",
                       regrsa_engine_name(count));
    }
    return list;
}

regrsa_status rr_parse_engine(const struct rr_engine **engine, const char *name)
{
    *engine = strcmp(name, "auto") == 0 ? rr_engine_best() : rr_engine_named(name);
    if (!*engine)
        return rr_fail_hint(REGRSA_ERR_ARGUMENT, list_engines(), "unknown engine \"%s\"", name);
    return REGRSA_OK;
}

static regrsa_status check_either(regrsa_setting setting, const char *value, const char *one,
                                  const char *other)
{
    if (strcmp(value, one) == 0 || strcmp(value, other) == 0)
        return REGRSA_OK;
    return rr_fail(REGRSA_ERR_ARGUMENT, "%s must be %s or %s, not \"%s\"",
                   rr_setting_info(setting)->name, one, other, value);
}

regrsa_status rr_setting_check(regrsa_setting setting, const char *value)
{
    regrsa_backend backend;
    const struct rr_engine *engine;

    switch (setting) {
    case REGRSA_SETTING_BACKEND:
        return rr_parse_backend(&backend, value);
    case REGRSA_SETTING_ENGINE:
        return rr_parse_engine(&engine, value);
    case REGRSA_SETTING_MEMFD_SECRET:
        return check_either(setting, value, "auto", "required");
    case REGRSA_SETTING_CORE_DUMPS:
        return check_either(setting, value, "forbid", "allow");
    case REGRSA_SETTING_INIT_ON_FREE:
        return check_either(setting, value, "required", "optional");
    case REGRSA_SETTING_TCTI:
        return *value ? REGRSA_OK : rr_fail(REGRSA_ERR_ARGUMENT, "tcti cannot be empty");
    default:
        return *value ? REGRSA_OK : rr_fail(REGRSA_ERR_ARGUMENT, "a file's path cannot be empty");
    }
}
