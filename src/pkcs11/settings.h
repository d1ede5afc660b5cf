/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The settings as they were at C_Initialize, which a daemon's chdir() must not change. */
#ifndef RR_PKCS11_SETTINGS_H
#define RR_PKCS11_SETTINGS_H

#include <regrsa.h>

/* Each makes a configuration, which the caller frees even after a failure. */
regrsa_status rr_settings_capture(regrsa_config **config);
regrsa_status rr_settings_copy(regrsa_config **config, const regrsa_config *captured);

#endif
