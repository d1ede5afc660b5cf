// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "reservation.h"

#include <linux/hw_breakpoint.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>

/* Breakpoints that are never enabled: each takes a slot, and none is written to a register. */
static DEFINE_PER_CPU(struct perf_event *[HBP_NUM], placeholders);

static int reserve_on(unsigned int cpu)
{
	struct perf_event **slots = per_cpu(placeholders, cpu);
	struct perf_event_attr attr;

	hw_breakpoint_init(&attr);
	attr.bp_addr = PAGE_SIZE; /* any will do; a kernel address would need privilege */
	attr.bp_len = HW_BREAKPOINT_LEN_1;
	attr.bp_type = HW_BREAKPOINT_W;
	attr.disabled = 1;

	for (int i = 0; i < HBP_NUM; i++) {
		struct perf_event *event;

		if (slots[i])
			continue;
		event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
		if (IS_ERR(event))
			return PTR_ERR(event) == -ENOSPC ? -EBUSY : PTR_ERR(event);
		slots[i] = event;
	}
	return 0;
}

int rr_reserve_debug_registers(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		const int error = reserve_on(cpu);

		if (error)
			return error;
	}
	return 0;
}

void rr_release_debug_registers(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct perf_event **slots = per_cpu(placeholders, cpu);

		for (int i = 0; i < HBP_NUM; i++) {
			if (slots[i])
				perf_event_release_kernel(slots[i]);
			slots[i] = NULL;
		}
	}
}
