/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Keeps ptrace and perf away from DR0-DR3. The caller serialises these functions. */
#ifndef RR_RESERVATION_H
#define RR_RESERVATION_H

/* Covers every online CPU, under cpus_read_lock(). -EBUSY if a breakpoint exists. */
int rr_reserve_debug_registers(void);

/* Gives up whatever is reserved, also after a failure. */
void rr_release_debug_registers(void);

#endif
