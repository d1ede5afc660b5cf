// SPDX-License-Identifier: MIT OR GPL-2.0-only
#ifndef RR_CLI_ROTATE_H
#define RR_CLI_ROTATE_H

#include "cli/command.h"

/* "regrsa rewrap" without --to. */
enum rr_exit rr_finish_rotation(const struct rr_call *call);

#endif
