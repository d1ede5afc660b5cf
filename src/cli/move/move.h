/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Moves the sealed keys in a command's operands to another master
 * key. Each file is replaced in one step, or is named with the reason why it was not.
 */
#ifndef RR_CLI_MOVE_H
#define RR_CLI_MOVE_H

#include "account.h"
#include "lib/private/rewrap.h"

/*
 * For a mover without master keys: REGRSA_ERR_LOCKED if it needs them, REGRSA_OK if not, or
 * REGRSA_ERR_CANCELLED after reporting a failure. Changes no file.
 */
regrsa_status rr_check_keys_to_move(const struct rr_call *call, const regrsa_key_mover *mover);

/*
 * Moves keys until a new search finds none to move. Returns false after reporting that it could not
 * finish. Either way the caller prints the account, and must fail if it has a file RR_NOT_MOVED.
 */
bool rr_move_keys(const struct rr_call *call, const regrsa_key_mover *mover,
                  struct rr_account *account);

#endif
