// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "debug_registers.h"
#include "nmi.h"
#include "registers.h"

#include <linux/percpu.h>
#include <linux/smp.h>
#include <asm/debugreg.h>

/* The session whose key is in DR0-DR3, or 0. Only its own CPU writes it, with interrupts off. */
static DEFINE_PER_CPU(u64, held_session);

bool rr_cpu_has_key(unsigned int cpu, u64 session)
{
	return READ_ONCE(per_cpu(held_session, cpu)) == session;
}

unsigned int rr_count_cpus_with_key(u64 session)
{
	unsigned int cpu, count = 0;

	for_each_online_cpu(cpu)
		count += rr_cpu_has_key(cpu, session);
	return count;
}

void rr_load_this_cpu(u64 session, const u8 *master_key)
{
	unsigned long flags;
	u64 frame = 0;

	local_irq_save(flags);
	rr_nmi_scrub_begin(RR_SCRUB_KEY, &frame, (unsigned long)rr_load_master_key_exit);
	while (rr_load_master_key(master_key, &frame) == RR_RESTART)
		;
	rr_nmi_scrub_end();
	this_cpu_write(held_session, session);
	local_irq_restore(flags);
}

struct load_request {
	u64 session;
	const u8 *master_key;
};

static void load_in_interrupt(void *argument)
{
	const struct load_request *request = argument;

	rr_load_this_cpu(request->session, request->master_key);
}

/* By interrupt: a worker thread would never run on a CPU that a real-time task keeps busy. */
void rr_load_other_cpus(u64 session, const u8 *master_key)
{
	struct load_request request = { session, master_key };

	smp_call_function(load_in_interrupt, &request, true);
}

bool rr_this_cpu_has(const u8 *master_key)
{
	enum rr_outcome outcome;
	unsigned long flags;
	u64 frame = 0;

	local_irq_save(flags);
	rr_nmi_scrub_begin(RR_SCRUB_KEY, &frame, (unsigned long)rr_compare_master_key_exit);
	do {
		outcome = rr_compare_master_key(master_key, &frame);
	} while (outcome == RR_RESTART);
	rr_nmi_scrub_end();
	local_irq_restore(flags);
	return outcome == RR_MORE;
}

void rr_wipe_this_cpu(void *unused)
{
	if (!this_cpu_read(held_session))
		return;
	for (int i = 0; i < HBP_NUM; i++)
		native_set_debugreg(i, 0);
	this_cpu_write(held_session, 0);
}
