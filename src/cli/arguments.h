/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Parses the command line, and the values of options. Each parser reports what it refuses. */
#ifndef RR_CLI_ARGUMENTS_H
#define RR_CLI_ARGUMENTS_H

#include "command.h"

/*
 * Fills in all of `call` but its config; its `operands` must have room for argc + 1. Its command
 * may be NULL with --help or --version.
 */
bool rr_parse_arguments(struct rr_call *call, int argc, char **argv);

/* The value of the option of that long name: "" for a switch, NULL if it was not given. */
const char *rr_option(const struct rr_call *call, const char *name);

/* Each of these leaves its output alone if the option was not given. */
bool rr_option_number(const struct rr_call *call, const char *name, unsigned int *number,
                      unsigned int min, unsigned int max);
bool rr_option_hash(const struct rr_call *call, const char *name, regrsa_hash *hash);

/* `choices` ends with NULL. */
bool rr_option_choice(const struct rr_call *call, const char *name, unsigned int *index,
                      const char *const choices[]);

/* Refuses the option if it was given; `condition` is what it needs, such as "--padding pss". */
bool rr_option_absent(const struct rr_call *call, const char *name, const char *condition);

#endif
