/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Where all of a machine's sealed keys are, for a command that must leave none behind. */
#ifndef RR_CLI_MOVE_MACHINE_KEYS_H
#define RR_CLI_MOVE_MACHINE_KEYS_H

#include "cli/command.h"

/*
 * Runs `run` with more operands: the key directory and, if the vault and that directory are the
 * machine's own, each of the vault's keys that was sealed in one of the places that scan searches.
 */
bool rr_with_machine_keys(const struct rr_call *call, bool (*run)(const struct rr_call *wider));

#endif
