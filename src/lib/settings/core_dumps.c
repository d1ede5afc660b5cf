// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "core_dumps.h"

#include "lib/base/error.h"
#include "table.h"

#include <stdatomic.h>
#include <sys/prctl.h>

static atomic_bool are_forbidden;

regrsa_status rr_forbid_core_dumps(const regrsa_config *config)
{
    const char *wanted = regrsa_config_get(config, REGRSA_SETTING_CORE_DUMPS);

    RR_TRY(rr_setting_check(REGRSA_SETTING_CORE_DUMPS, wanted));
    if (strcmp(wanted, "allow") != 0)
        are_forbidden = true;
    return rr_keep_core_dumps_forbidden();
}

regrsa_status rr_keep_core_dumps_forbidden(void)
{
    /* Reading first spares the threads of a busy server a write to one shared word. */
    if (!are_forbidden || prctl(PR_GET_DUMPABLE) == 0 || prctl(PR_SET_DUMPABLE, 0) == 0)
        return REGRSA_OK;

    const regrsa_status status = rr_fail_errno("cannot forbid core dumps");
    rr_set_hint("let the program call prctl, or set core-dumps = allow");
    return status;
}
