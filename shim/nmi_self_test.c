// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Takes an NMI with a marker in every general register. The routine must resume at its exit, and
 * the marker must be nowhere on the NMI stack.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "nmi_self_test.h"
#include "nmi.h"
#include "registers.h"
#include "test_hooks.h"

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/random.h>
#include <asm/apic.h>
#include <asm/irq_vectors.h>

#define TIMEOUT_MICROSECONDS (2 * USEC_PER_SEC)
#define POLL_MICROSECONDS 100

u32 rr_nmi_wait;

struct sender {
	unsigned int target;
	bool started, finished;
};

static bool nmi_stack_holds(u64 marker)
{
	const u64 *end = rr_nmi_stack_end();

	for (const u64 *word = end - EXCEPTION_STKSZ / sizeof(*word); word < end; word++) {
		if (*word == marker)
			return true;
	}
	return false;
}

static void send_nmi(void *argument)
{
	struct sender *sender = argument;
	unsigned long waited = 0;

	WRITE_ONCE(sender->started, true);
	while (READ_ONCE(rr_nmi_wait) == RR_NMI_WAIT_NOT_BEGUN)
		cpu_relax();
	apic->send_IPI_mask(cpumask_of(sender->target), NMI_VECTOR);
	do {
		udelay(POLL_MICROSECONDS);
		waited += POLL_MICROSECONDS;
	} while (READ_ONCE(rr_nmi_wait) != RR_NMI_WAIT_OVER && waited < TIMEOUT_MICROSECONDS);
	WRITE_ONCE(rr_nmi_wait, RR_NMI_WAIT_OVER);
	WRITE_ONCE(sender->finished, true);
}

/* Without a sender, "int $2" makes the NMI. */
static bool is_scrubbed(const struct sender *sender)
{
	const char *exit = sender ? rr_await_nmi_exit : rr_provoke_nmi_exit;
	const u64 marker = get_random_u64();
	enum rr_outcome outcome;
	unsigned long flags;
	u64 frame = 0;
	bool scrubbed;

	local_irq_save(flags);
	rr_nmi_scrub_begin(RR_SCRUB_SELF_TEST, &frame, (unsigned long)exit);
	outcome = sender ? rr_await_nmi(marker, &frame) : rr_provoke_nmi(marker, &frame);
	scrubbed = outcome == RR_RESTART && !nmi_stack_holds(marker);
	/* If another NMI ended the wait, the sender's is still to be claimed. */
	while (sender && !READ_ONCE(sender->finished))
		cpu_relax();
	rr_nmi_scrub_end();
	local_irq_restore(flags);
	return scrubbed;
}

/* Under FRED "int $2" is a fault, and an NMI that a CPU sends itself comes before the markers. */
static int try_with_second_cpu(void)
{
	struct sender sender = {};
	unsigned int other;
	int error = -ENXIO;

	cpus_read_lock();
	sender.target = get_cpu();
	other = cpumask_any_but(cpu_online_mask, sender.target);
	if (other < nr_cpu_ids && !smp_call_function_single(other, send_nmi, &sender, false)) {
		while (!READ_ONCE(sender.started))
			cpu_relax();
		error = is_scrubbed(&sender) ? 0 : -EOPNOTSUPP;
		kick_all_cpus_sync(); /* the sender has left the module's code */
	}
	put_cpu();
	cpus_read_unlock();
	return error;
}

int rr_nmi_self_test(void)
{
	int error;

	if (rr_nmi_by_fred() || rr_test_hook("no-int-2"))
		error = try_with_second_cpu();
	else
		error = is_scrubbed(NULL) ? 0 : -EOPNOTSUPP;

	if (error == -ENXIO)
		pr_err("cannot try the NMI scrub under FRED with one CPU; add one, or boot with fred=off\n");
	else if (error && rr_nmi_by_fred())
		pr_err("cannot scrub NMIs that FRED delivers; boot with fred=off\n");
	else if (error)
		pr_err("cannot scrub NMIs: this kernel's entry code keeps registers elsewhere\n");
	return error ? -EOPNOTSUPP : 0;
}
