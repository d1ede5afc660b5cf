// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "holder.h"

#include "cli/io/report.h"

#include <unistd.h>

void rr_note_holder(const regrsa_config *config, const char *what_was_done)
{
    regrsa_backend holder;

    if (regrsa_config_holder(config, &holder) == REGRSA_OK && holder == REGRSA_BACKEND_AGENT)
        rr_note("%s the agent at \"%s\"", what_was_done,
                regrsa_config_get(config, REGRSA_SETTING_SOCKET));
    else
        rr_note("%s " REGRSA_DEVICE, what_was_done);
}

bool rr_key_goes_to_module(const regrsa_config *config)
{
    regrsa_backend holder;
    regrsa_info agent;

    if (access(REGRSA_DEVICE, F_OK) != 0 || regrsa_config_holder(config, &holder) != REGRSA_OK)
        return false;
    return holder == REGRSA_BACKEND_KERNEL ||
           (regrsa_backend_info(config, &agent, sizeof agent) == REGRSA_OK &&
            (agent.flags & REGRSA_INFO_AGENT_ON_KERNEL));
}
