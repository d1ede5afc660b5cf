/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef RR_CLI_HELP_H
#define RR_CLI_HELP_H

#include "command.h"

/* Prints a command's help; given NULL, the list of commands. */
void rr_print_help(const struct rr_command *command);

#endif
