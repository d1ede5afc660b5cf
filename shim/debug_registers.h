/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Which CPUs hold the master key in DR0-DR3. The key never moves from one CPU to another, since it
 * would have to cross memory. `session` is an rr_session's id.
 */
#ifndef RR_DEBUG_REGISTERS_H
#define RR_DEBUG_REGISTERS_H

#include <linux/types.h>

/* Whether a CPU held that session's key when it last looked, and how many did. */
bool rr_cpu_has_key(unsigned int cpu, u64 session);
unsigned int rr_count_cpus_with_key(u64 session);

/* These need preemption off, and the first two need reserved debug registers. */
void rr_load_this_cpu(u64 session, const u8 *master_key);
void rr_load_other_cpus(u64 session, const u8 *master_key);
bool rr_this_cpu_has(const u8 *master_key);

/* Wipes DR0-DR3 of this CPU, if they hold a master key. Needs interrupts off. */
void rr_wipe_this_cpu(void *unused);

#endif
