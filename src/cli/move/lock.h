/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef RR_CLI_MOVE_LOCK_H
#define RR_CLI_MOVE_LOCK_H

#include "cli/command.h"

/* Refuses if another command is moving this vault's keys. The lock lasts until the process ends. */
bool rr_lock_for_moving(const struct rr_call *call);

#endif
