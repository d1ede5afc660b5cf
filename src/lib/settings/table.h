// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The one table of settings, and the values that each may take. */
#ifndef RR_SETTINGS_TABLE_H
#define RR_SETTINGS_TABLE_H

#include "core/engine.h"

#include <regrsa.h>

enum { RR_SETTINGS_END = REGRSA_SETTING_TCTI + 1 };

/* NULL for an unknown setting. */
const regrsa_setting_info *rr_setting_info(regrsa_setting setting);

/* `setting` must be known. */
regrsa_status rr_setting_check(regrsa_setting setting, const char *value);

/* "auto" gives 0. */
regrsa_status rr_parse_backend(regrsa_backend *backend, const char *name);

/* "auto" gives the fastest that this CPU can run. */
regrsa_status rr_parse_engine(const struct rr_engine **engine, const char *name);

#endif
