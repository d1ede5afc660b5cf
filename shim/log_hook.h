/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Keeps a WARN, an oops and sysrq from printing DR0-DR3 to the kernel's log. */
#ifndef RR_LOG_HOOK_H
#define RR_LOG_HOOK_H

int rr_log_hook_init(void);
void rr_log_hook_exit(void);

#endif
