/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Gives the master key to the kernel module or the agent, and takes it away. */
#include "cli/arguments.h"
#include "cli/freed_memory.h"
#include "cli/io/report.h"

#include <unistd.h>

static enum rr_exit change(const regrsa_config *config,
                           regrsa_status (*call)(const regrsa_config *), const char *verb)
{
    regrsa_backend holder;

    if (!rr_check(regrsa_config_holder(config, &holder), "cannot %s", verb) ||
        !rr_check(call(config), "cannot %s", verb))
        return RR_EXIT_FAILURE;
    if (holder == REGRSA_BACKEND_AGENT)
        rr_note("%sed the agent at \"%s\"", verb, regrsa_config_get(config, REGRSA_SETTING_SOCKET));
    else
        rr_note("%sed " REGRSA_DEVICE, verb);
    return RR_EXIT_OK;
}

static bool key_goes_to_module(const regrsa_config *config)
{
    regrsa_backend holder;
    regrsa_info agent;

    if (access(REGRSA_DEVICE, F_OK) != 0 || regrsa_config_holder(config, &holder) != REGRSA_OK)
        return false;
    return holder == REGRSA_BACKEND_KERNEL ||
           (regrsa_backend_info(config, &agent, sizeof agent) == REGRSA_OK &&
            (agent.flags & REGRSA_INFO_AGENT_ON_KERNEL));
}

static enum rr_exit run_unlock(const struct rr_call *call)
{
    if (rr_option(call, "force") &&
        !rr_check(regrsa_config_set(call->config, REGRSA_SETTING_INIT_ON_FREE, "optional"),
                  "cannot unlock"))
        return RR_EXIT_FAILURE;
    if (key_goes_to_module(call->config) && !rr_may_unlock_module(call))
        return RR_EXIT_FAILURE;
    return change(call->config, regrsa_unlock, "unlock");
}

static enum rr_exit run_lock(const struct rr_call *call)
{
    return change(call->config, regrsa_lock, "lock");
}

const struct rr_command rr_command_unlock = {
    .name = "unlock",
    .summary = "give the master key to the kernel module or the agent",
    .usage = "[--force]",
    .description =
        "Put the vault's master key in the CPUs' debug registers. Until \"regrsa lock\",\n"
        "a suspend or a reboot, whoever may open " REGRSA_DEVICE " can use the vault's\n"
        "keys without a passphrase. Needs the module, the passphrase and root.\n\n"
        "With --backend agent, or where there is an agent's socket and no device, give\n"
        "the key to the agent instead. That needs root or the agent's own user.\n\n"
        "Unless the kernel wipes freed memory (init_on_free=1), the module takes only a\n"
        "passphrase that is typed at the console. One from a file, a pipe or a\n"
        "pseudo-terminal, as under SSH or sudo, would stay in RAM, and is refused.\n",
    .example = "systemd-ask-password | regrsa unlock --passphrase-file -",
    .handles_secrets = true,
    .options =
        (const struct rr_option[]){
            {.name = "force", .help = "unlock even if the passphrase may stay in RAM"}, {0}},
    .run = run_unlock,
};

const struct rr_command rr_command_lock = {
    .name = "lock",
    .summary = "make the kernel module or the agent wipe the master key",
    .description =
        "Wipe the master key from the CPUs' debug registers, or from the agent. Keys that\n"
        "programs have loaded stop working until the next \"regrsa unlock\". Needs root,\n"
        "or for the agent its own user.\n",
    .run = run_lock,
};
