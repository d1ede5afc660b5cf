// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Which backend and which engine the settings select on this machine. */
#include "conf_file.h"
#include "config.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/private/machine.h"
#include "table.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_SOCKET_DIRECTORY "/run/regrsa"
#define BOOT_MODULES "/modules-load.d/regrsa.conf"

/* Any doubt counts as yes, so that nobody gets a weaker backend by accident. */
static bool exists(const char *path)
{
    return access(path, F_OK) == 0 || errno != ENOENT;
}

static bool device_opens(void)
{
    const int device = open(REGRSA_DEVICE, O_RDWR | O_CLOEXEC);

    if (device >= 0)
        close(device);
    return device >= 0;
}

bool rr_device_is_hidden(void)
{
    return !exists(REGRSA_DEVICE) && access("/sys/class/misc/regrsa", F_OK) == 0;
}

/* As systemd has it, a file in /etc replaces the package's, and an empty one turns that off. */
bool rr_module_loads_at_boot(void)
{
    struct stat file;

    return (stat("/etc" BOOT_MODULES, &file) == 0 || stat("/usr/lib" BOOT_MODULES, &file) == 0) &&
           file.st_size > 0;
}

bool regrsa_is_set_up_for_module(void)
{
    RR_KEEP_HOST_STATE;

    return exists(REGRSA_DEVICE) || rr_device_is_hidden() || rr_module_loads_at_boot();
}

const char *regrsa_machine_vault(void)
{
    RR_KEEP_HOST_STATE;
    const char *path = rr_conf_file_get(REGRSA_SETTING_VAULT);

    return path ? path : REGRSA_DEFAULT_VAULT;
}

/* The directory outlasts the socket, so this stays true while the agent is away. */
static bool is_set_up_for_agent(const regrsa_config *config)
{
    return regrsa_config_source(config, REGRSA_SETTING_SOCKET) != REGRSA_SOURCE_DEFAULT ||
           exists(DEFAULT_SOCKET_DIRECTORY);
}

/*
 * Whether this one program was given a vault of its own, by a higher source than the socket's.
 * regrsa.conf speaks for the whole machine, and may name the vault for the agent's sake.
 */
static bool has_own_vault(const regrsa_config *config)
{
    const regrsa_source socket = regrsa_config_source(config, REGRSA_SETTING_SOCKET);
    const regrsa_source bar = socket > REGRSA_SOURCE_FILE ? socket : REGRSA_SOURCE_FILE;

    return regrsa_config_source(config, REGRSA_SETTING_VAULT) > bar ||
           regrsa_config_source(config, REGRSA_SETTING_PASSPHRASE_FILE) > bar ||
           (rr_config_passphrase_source(config, REGRSA_PASSPHRASE_VAULT).bytes &&
            REGRSA_SOURCE_CALLER > bar);
}

/* Goes by what the machine was set up for, not by what works now: that would step down unseen. */
static regrsa_backend choose_automatically(const regrsa_config *config)
{
    if (is_set_up_for_agent(config) && !has_own_vault(config) && !device_opens())
        return REGRSA_BACKEND_AGENT;
    return regrsa_is_set_up_for_module() ? REGRSA_BACKEND_KERNEL : REGRSA_BACKEND_PROCESS;
}

regrsa_status regrsa_config_backend(const regrsa_config *config, regrsa_backend *backend)
{
    RR_KEEP_HOST_STATE;
    regrsa_backend named;

    if (!backend)
        return rr_fail_null();
    RR_TRY(rr_conf_file_check());
    RR_TRY(rr_parse_backend(&named, regrsa_config_get(config, REGRSA_SETTING_BACKEND)));
    *backend = named ? named : choose_automatically(config);
    return REGRSA_OK;
}

/* Then regrsa.conf has no say, and a mistake in it must not stop a lock in an emergency. */
static bool is_named_in_full(const regrsa_config *config, regrsa_backend named)
{
    return regrsa_config_source(config, REGRSA_SETTING_BACKEND) > REGRSA_SOURCE_FILE &&
           (named == REGRSA_BACKEND_KERNEL ||
            (named == REGRSA_BACKEND_AGENT &&
             regrsa_config_source(config, REGRSA_SETTING_SOCKET) > REGRSA_SOURCE_FILE));
}

regrsa_status regrsa_config_holder(const regrsa_config *config, regrsa_backend *holder)
{
    RR_KEEP_HOST_STATE;
    regrsa_backend named;

    if (!holder)
        return rr_fail_null();
    RR_TRY(rr_parse_backend(&named, regrsa_config_get(config, REGRSA_SETTING_BACKEND)));
    if (!is_named_in_full(config, named))
        RR_TRY(rr_conf_file_check());
    if (named == REGRSA_BACKEND_AGENT || named == REGRSA_BACKEND_KERNEL)
        *holder = named;
    else if (!exists(REGRSA_DEVICE) && is_set_up_for_agent(config))
        *holder = REGRSA_BACKEND_AGENT;
    else
        *holder = REGRSA_BACKEND_KERNEL;
    return REGRSA_OK;
}

static regrsa_status find_runnable_engine(const struct rr_engine **engine, const char *name)
{
    RR_TRY(rr_parse_engine(engine, name));

    const char *missing = rr_engine_missing_feature(*engine);
    if (!missing)
        return REGRSA_OK;
    return rr_fail_hint(
        REGRSA_ERR_CPU,
        rr_engine_missing_feature(rr_engine_best())
            ? "regrsa needs Broadwell, Zen or later; a VM must expose the host's CPU"
            : "leave the engine at \"auto\"",
        "this CPU lacks %s, which the %s engine needs", missing, (*engine)->name);
}

regrsa_status rr_config_engine(const regrsa_config *config, const struct rr_engine **engine)
{
    return find_runnable_engine(engine, regrsa_config_get(config, REGRSA_SETTING_ENGINE));
}

regrsa_status regrsa_engine_check(const char *name)
{
    const struct rr_engine *engine;

    return name ? find_runnable_engine(&engine, name) : rr_fail_null();
}
