// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* What this machine was set up for. */
#ifndef RR_PRIVATE_MACHINE_H
#define RR_PRIVATE_MACHINE_H

#include <regrsa.h>

#include <stdbool.h>

/* Whether the module is loaded or set to load at boot, even if its device cannot be opened now. */
REGRSA_API bool regrsa_is_set_up_for_module(void);

/* The vault of a program that names none: regrsa.conf's, or else the default. */
REGRSA_API const char *regrsa_machine_vault(void);

/* Whether init_on_free is in effect. False if that cannot be told. */
REGRSA_API bool regrsa_kernel_wipes_freed_memory(void);

#define RR_FROM_FILE "a file or a pipe"

/*
 * For a passphrase that the kernel would copy on its way from `origin`, such as RR_FROM_FILE.
 * Fails if that copy would stay in RAM, unless the settings accept it.
 */
REGRSA_API regrsa_status regrsa_require_init_on_free(const regrsa_config *config,
                                                     const char *origin);

#endif
