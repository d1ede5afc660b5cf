/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Opens the vault once for many imports or exports. */
#ifndef RR_PRIVATE_OPEN_VAULT_H
#define RR_PRIVATE_OPEN_VAULT_H

#include <regrsa.h>

/* While `function` runs, this thread's calls that are given `config` need no vault passphrase. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_with_open_vault(const regrsa_config *config,
                                                                  regrsa_status (*function)(void *),
                                                                  void *argument);

#endif
