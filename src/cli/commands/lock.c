/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "cli/io/report.h"
#include "cli/vault/holder.h"

static enum rr_exit run(const struct rr_call *call)
{
    if (!rr_check(regrsa_lock(call->config), "cannot lock"))
        return RR_EXIT_FAILURE;
    rr_note_holder(call->config, "locked");
    return RR_EXIT_OK;
}

const struct rr_command rr_command_lock = {
    .name = "lock",
    .summary = "make the kernel module or the agent wipe the master key",
    .description =
        "Wipe the master key from the CPUs' debug registers, or from the agent. Keys that\n"
        "programs have loaded stop working until the next \"regrsa unlock\". Needs root,\n"
        "or for the agent its own user.\n",
    .run = run,
};
