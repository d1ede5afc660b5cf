/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Whether the programs that read a key's file could still use the key once it is sealed. */
#ifndef RR_CLI_IN_PLACE_READERS_H
#define RR_CLI_IN_PLACE_READERS_H

#include "cli/command.h"

/* Refuses if they could not, and says why. Where that is only likely, --force overrules it. */
bool rr_check_readers(const struct rr_call *call, const char *path);

#endif
