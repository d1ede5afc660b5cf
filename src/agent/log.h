// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The log: one line for each event, on standard error. It never sees an input or result.
 */
#ifndef RR_LOG_H
#define RR_LOG_H

#include <stdbool.h>
#include <sys/socket.h>

/* Never waits for the line to be written. `client`, `fingerprint` and `detail` may each be NULL. */
void rr_log(const char *event, const struct ucred *client, const char *fingerprint,
            const char *detail);

/*
 * Whether there is room for one more refusal's line. A flood of them would bury the others, so
 * past a limit in each second they are only counted.
 */
bool rr_log_admits_refusal(void);

/* Logs a refusal that concerns no key, if there is room. */
void rr_log_refusal(const struct ucred *client, const char *detail);

/* Writes the count of the refusals that got no line, if there were any. */
void rr_log_omissions(void);

#endif
