// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Keeps a vault's passphrase out of memory that the kernel would free without wiping. */
#ifndef RR_CLI_FREED_MEMORY_H
#define RR_CLI_FREED_MEMORY_H

#include "command.h"

/* Call these before anything is asked. Each reports a refusal, and warns of a leak that it allows.
 */

bool rr_may_unlock_module(const struct rr_call *call);

/*
 * For the other commands. Refuses while the module is unlocked with this vault, since the leak
 * would undo that protection. Where there is no module, the master key is in RAM anyway.
 */
bool rr_may_open_vault(const struct rr_call *call);

/*
 * For a clear key in a file or a pipe, which no way of calling avoids. Call the first before, which
 * refuses as rr_may_open_vault does, and the second afterwards.
 */
bool rr_may_use_key_file(const struct rr_call *call);
void rr_warn_of_freed_key(void);

#endif
