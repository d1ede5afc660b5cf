// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A configuration: what the caller said about settings and passphrases. */
#ifndef RR_CONFIG_H
#define RR_CONFIG_H

#include "core/engine.h"

#include <regrsa.h>

/* Where one role's passphrase comes from: the first of these that is set. */
struct rr_passphrase_source {
    const char *bytes; /* borrowed */
    size_t length;
    const char *file;
    regrsa_passphrase_fn *callback;
    void *user;
};

struct rr_passphrase_source rr_config_passphrase_source(const regrsa_config *config,
                                                        regrsa_passphrase_role role);

/* The engine that the settings select, if this CPU can run it. */
regrsa_status rr_config_engine(const regrsa_config *config, const struct rr_engine **engine);

/* The module is loaded, but this process's /dev is not the machine's. */
bool rr_device_is_hidden(void);

bool rr_module_loads_at_boot(void);

#endif
