/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Lets a key's name in the key directory stand wherever its file does. */
#ifndef RR_CLI_KEY_NAMES_H
#define RR_CLI_KEY_NAMES_H

#include "command.h"

#include <regrsa_directory.h>

/*
 * Replaces each name in `call` with its file's path, which lasts until the caller closes
 * *directory. A file of that name in the working directory wins, with a warning, if it holds a key.
 * Whatever is neither is left for the command to report.
 */
void rr_resolve_key_names(struct rr_call *call, regrsa_directory **directory);

#endif
