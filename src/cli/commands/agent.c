// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "agent/agent.h"
#include "cli/arguments.h"
#include "cli/interruption.h"
#include "cli/io/report.h"

#include <grp.h>

static bool read_group(const struct rr_call *call, gid_t *group)
{
    const char *name = rr_option(call, "group");
    const struct group *found = name ? getgrnam(name) : NULL;

    if (found)
        *group = found->gr_gid;
    return found || !name || rr_refuse_usage(call, "there is no group \"%s\"", name);
}

static enum rr_exit run(const struct rr_call *call)
{
    struct rr_agent_options options = {
        .config = call->config,
        .group = (gid_t)-1,
        .max_clients = RR_AGENT_DEFAULT_CLIENTS,
        .log_operations = rr_option(call, "log-operations") != NULL,
        .refuse = rr_refuse,
        .was_interrupted = rr_interrupted,
    };

    if (!read_group(call, &options.group) ||
        !rr_option_number(call, "max-clients", &options.max_clients, 1, RR_AGENT_MAX_CLIENTS))
        return RR_EXIT_USAGE;
    rr_agent_run(&options);
    return RR_EXIT_FAILURE;
}

const struct rr_command rr_command_agent = {
    .name = "agent",
    .summary = "hold the master key, and use keys for other programs",
    .usage = "[--group NAME] [--max-clients N] [--log-operations]",
    .description =
        "Serve other programs over a socket, in the foreground, so that they can use a\n"
        "sealed key without the vault or its passphrase, and cannot export it. The agent\n"
        "unlocks with --passphrase-file, or starts locked and takes \"regrsa unlock\".\n"
        "It logs each unlock, lock, key load, refusal and fault on standard error.\n",
    .example = "regrsa agent --socket /run/regrsa/agent.sock --group regrsa",
    .handles_secrets = true,
    .options =
        (const struct rr_option[]){
            {.name = "group", .value = "NAME", .help = "the group that may use the socket"},
            {.name = "max-clients",
             .value = "N",
             .help = "connections served at once, of which one user\nmay have half; default 4096"},
            {.name = "log-operations", .help = "log every operation too"},
            {0}},
    .run = run,
};
