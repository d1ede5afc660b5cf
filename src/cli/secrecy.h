/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef RR_CLI_SECRECY_H
#define RR_CLI_SECRECY_H

#include <stdbool.h>

/*
 * For a command that has secrets in memory while it runs: forbids core dumps and unprivileged
 * debuggers, and has libcrypto wipe whatever it frees. Call it before anything uses libcrypto.
 */
bool rr_guard_secrets(void);

#endif
