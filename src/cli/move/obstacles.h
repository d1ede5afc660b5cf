/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Why a file that could be rewritten should not be, judging by the other files of a search. */
#ifndef RR_CLI_MOVE_OBSTACLES_H
#define RR_CLI_MOVE_OBSTACLES_H

#include "cli/command.h"
#include "key_search.h"

/* Returns the reason, with what to do about it; or NULL. */
const char *rr_obstacle_to_moving(const struct rr_call *call, const struct rr_key_search *search,
                                  const struct rr_found_file *file);

#endif
