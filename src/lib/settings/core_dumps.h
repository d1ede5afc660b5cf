// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Keeps a process that has had a secret from dumping core, since a dump holds its registers. */
#ifndef RR_CORE_DUMPS_H
#define RR_CORE_DUMPS_H

#include <regrsa.h>

/* Makes the process undumpable for good, unless the settings allow dumps. */
regrsa_status rr_forbid_core_dumps(const regrsa_config *config);

/*
 * Call this before each use of the master key. The kernel resets the flag at a change of user, and
 * servers such as nginx then set it themselves.
 */
regrsa_status rr_keep_core_dumps_forbidden(void);

#endif
