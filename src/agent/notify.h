/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef RR_AGENT_NOTIFY_H
#define RR_AGENT_NOTIFY_H

/* Tells the service manager, if there is one, that the agent serves. See sd_notify(3). */
void rr_notify_ready(void);

#endif
