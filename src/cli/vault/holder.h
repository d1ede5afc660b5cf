// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The module or the agent that "lock" and "unlock" address. */
#ifndef RR_CLI_HOLDER_H
#define RR_CLI_HOLDER_H

#include <regrsa.h>

#include <stdbool.h>

/* Prints "regrsa: WHAT_WAS_DONE HOLDER". */
void rr_note_holder(const regrsa_config *config, const char *what_was_done);

/* Directly, or because the agent uses it. */
bool rr_key_goes_to_module(const regrsa_config *config);

#endif
