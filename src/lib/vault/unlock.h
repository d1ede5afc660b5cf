// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The *holder*: the module or the agent that "regrsa unlock" addresses. */
#ifndef RR_UNLOCK_H
#define RR_UNLOCK_H

#include "lib/plaintext/master_key.h"

/* Opens the holder of these settings. For a client of an agent on the module, that is the module.
 */
regrsa_status rr_open_holder(const struct rr_backend **backend, void **state,
                             const regrsa_config *config);

regrsa_status rr_holder_info(const regrsa_config *config, regrsa_info *info);

regrsa_status rr_unlock_holder(const struct rr_master_source *source);

#endif
