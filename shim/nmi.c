// SPDX-License-Identifier: MIT OR GPL-2.0-only
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "nmi.h"
#include "registers.h"

#include <linux/percpu.h>
#include <linux/random.h>
#include <asm/nmi.h>
#include <asm/processor.h>

#define CR4_FRED BIT_ULL(32)
#define ARITHMETIC_FLAGS                                                                 \
	(X86_EFLAGS_CF | X86_EFLAGS_PF | X86_EFLAGS_AF | X86_EFLAGS_ZF | X86_EFLAGS_SF | \
	 X86_EFLAGS_OF)

struct iret_frame {
	unsigned long ip, cs, flags, sp, ss;
};

/* The top of the NMI stack, as asm_exc_nmi lays it out for an NMI that interrupts the kernel. */
struct nmi_stack_top {
	struct pt_regs regs;
	struct iret_frame resume; /* what IRET uses; a nested NMI points it at a repeat */
	unsigned long executing;
	unsigned long dx;
	struct iret_frame pushed; /* by the CPU */
};

struct shelter {
	const u64 *frame;
	unsigned long exit;
};

static DEFINE_PER_CPU(struct shelter, shelter);

void rr_nmi_shelter_begin(const u64 *frame, unsigned long exit)
{
	__this_cpu_write(shelter.exit, exit);
	barrier();
	__this_cpu_write(shelter.frame, frame);
}

void rr_nmi_shelter_end(void)
{
	__this_cpu_write(shelter.frame, NULL);
}

static struct nmi_stack_top *this_nmi_stack_top(void)
{
	return (struct nmi_stack_top *)this_cpu_read(cpu_tss_rw.x86_tss.ist[IST_INDEX_NMI]) - 1;
}

static bool is_trial(void)
{
	return __this_cpu_read(shelter.exit) == (unsigned long)rr_provoke_nmi_exit;
}

static bool layout_is_known(const struct nmi_stack_top *top)
{
	return !memcmp(&top->resume, &top->regs.ip, sizeof(top->resume)) &&
	       !memcmp(&top->pushed, &top->regs.ip, sizeof(top->pushed)) && top->executing == 1 &&
	       top->dx == top->regs.dx;
}

static void abandon(struct nmi_stack_top *top, unsigned long frame)
{
	struct pt_regs *regs = &top->regs;
	const unsigned long exit = __this_cpu_read(shelter.exit);

	memzero_explicit(regs, offsetof(struct pt_regs, orig_ax));
	top->dx = 0;
	top->pushed.flags &= ~ARITHMETIC_FLAGS;

	/*
	 * A nested NMI may replace `resume` at any instruction. Its frame must then stand, and the
	 * repeat takes the new values from `regs`.
	 */
	cmpxchg_local(&top->resume.ip, regs->ip, exit);
	cmpxchg_local(&top->resume.sp, regs->sp, frame);
	cmpxchg_local(&top->resume.flags, regs->flags, regs->flags & ~ARITHMETIC_FLAGS);
	regs->ip = exit;
	regs->sp = frame;
	regs->flags &= ~ARITHMETIC_FLAGS;
	regs->ax = RR_RESTART;
}

static int scrub_step(unsigned int type, struct pt_regs *regs)
{
	const u64 *frame_word = __this_cpu_read(shelter.frame);
	const unsigned long frame = frame_word ? READ_ONCE(*frame_word) : 0;
	struct nmi_stack_top *top = this_nmi_stack_top();

	/* On another stack, the NMI hit the handler of an exception, which must run to its end. */
	if (!frame || frame - regs->sp >= PAGE_SIZE)
		return NMI_DONE;

	if (is_trial()) {
		if (regs == &top->regs && layout_is_known(top))
			abandon(top, frame);
		return NMI_HANDLED;
	}
	if (!__is_defined(RR_LEAK_FOR_TESTS))
		abandon(top, frame);
	return NMI_DONE; /* it is still somebody else's NMI */
}

static bool nmi_stack_holds(u64 marker)
{
	const u64 *end = (const u64 *)(this_nmi_stack_top() + 1);

	for (const u64 *word = end - EXCEPTION_STKSZ / sizeof(*word); word < end; word++) {
		if (*word == marker)
			return true;
	}
	return false;
}

static bool trial_nmi_is_scrubbed(void)
{
	const u64 marker = get_random_u64();
	unsigned long flags;
	u64 frame = 0;
	bool scrubbed;

	local_irq_save(flags);
	rr_nmi_shelter_begin(&frame, (unsigned long)rr_provoke_nmi_exit);
	scrubbed = rr_provoke_nmi(marker, &frame) == RR_RESTART && !nmi_stack_holds(marker);
	rr_nmi_shelter_end();
	local_irq_restore(flags);
	return scrubbed;
}

int rr_nmi_init(void)
{
	int error;

	if (__read_cr4() & CR4_FRED) {
		pr_err("cannot scrub NMIs that FRED delivers; boot with fred=off\n");
		return -EOPNOTSUPP;
	}
	error = register_nmi_handler(NMI_LOCAL, scrub_step, NMI_FLAG_FIRST, KBUILD_MODNAME);
	if (error)
		return error;
	if (!trial_nmi_is_scrubbed()) {
		pr_err("cannot scrub NMIs: this kernel's entry code keeps registers elsewhere\n");
		rr_nmi_exit();
		return -EOPNOTSUPP;
	}
	if (__is_defined(RR_LEAK_FOR_TESTS))
		pr_crit("this build leaks keys on purpose, for tests\n");
	return 0;
}

void rr_nmi_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
