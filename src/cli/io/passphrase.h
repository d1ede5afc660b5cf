/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Decides where each passphrase comes from: a file, standard input, or the terminal. */
#ifndef RR_CLI_PASSPHRASE_H
#define RR_CLI_PASSPHRASE_H

#include "cli/command.h"

/* Sets up call->config from the --*passphrase-file options. Reports wrong usage. */
bool rr_passphrase_configure(struct rr_call *call);

/* If an option or a setting takes a passphrase from the file at `path`, names it; else NULL. */
const char *rr_passphrase_in_file(const struct rr_call *call, const char *path);

/*
 * Where a vault's passphrase would come from, if the kernel copies it on the way. NULL for the
 * console, and if there is nowhere to get it.
 */
const char *rr_passphrase_copied_from(const struct rr_call *call);

/* The callback that it sets, for a command that wraps it. */
regrsa_passphrase_fn rr_passphrase_supply;

#endif
