/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Moves the sealed keys in a command's operands, or else in the key directory, to another master
 * key. Each file is replaced in one step, or is named with the reason why it was not.
 */
#ifndef RR_CLI_MOVE_H
#define RR_CLI_MOVE_H

#include "cli/command.h"
#include "lib/private/rewrap.h"

/* Of files. One that could not be read counts as left. */
struct rr_move_totals {
    size_t moved, already_moved, left;
};

/*
 * For a mover without master keys: REGRSA_ERR_LOCKED if it needs them, REGRSA_OK if not, or
 * REGRSA_ERR_CANCELLED after reporting a failure. Changes no file.
 */
regrsa_status rr_check_keys_to_move(const struct rr_call *call, const regrsa_key_mover *mover);

/*
 * Moves keys until a new search finds none to move, and prints what became of each file. Returns
 * false after reporting that it could not finish. The caller must fail if any file is left.
 */
bool rr_move_keys(const struct rr_call *call, const regrsa_key_mover *mover,
                  struct rr_move_totals *totals);

#endif
