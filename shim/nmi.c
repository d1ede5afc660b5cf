// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * The handler erases the registers that the entry code saved, and makes the NMI return to the
 * step's exit. No interface promises the layout of that stack, so nmi_self_test.c tries it at load.
 *
 * The code for FRED follows entry_64_fred.S, entry_fred.c, fred.c and nmi.c of Linux 7.3, and has
 * met no such CPU. The tests show only that FRED's kind of self-test passes with the older layout's
 * handler, and that FRED's handler is refused when it meets the older layout.
 *
 * Linux knows back-to-back NMIs by their equal return addresses, and this changes the first one's.
 * So it may report an unknown NMI that it would otherwise have swallowed.
 */
#include "nmi.h"
#include "nmi_self_test.h"
#include "registers.h"
#include "test_hooks.h"

#include <linux/percpu.h>
#include <asm/cpu_entry_area.h>
#include <asm/nmi.h>
#include <asm/processor.h>

#define CR4_FRED BIT_ULL(32)
#define FRED_CS_AWAITS_ENDBR BIT_ULL(18)
#define ARITHMETIC_FLAGS                                                                 \
	(X86_EFLAGS_CF | X86_EFLAGS_PF | X86_EFLAGS_AF | X86_EFLAGS_ZF | X86_EFLAGS_SF | \
	 X86_EFLAGS_OF)

struct return_frame {
	unsigned long ip, cs, flags, sp, ss;
};

/* The top of the NMI stack, as asm_exc_nmi lays it out for an NMI that interrupts the kernel. */
struct idt_stack_top {
	struct pt_regs regs;
	struct return_frame resume; /* what IRET uses; a nested NMI points it at a repeat */
	unsigned long executing;
	unsigned long dx;
	struct return_frame pushed; /* by the CPU */
};

/* The same under FRED, where NMIs do not nest and ERETS returns through `regs` itself. */
struct fred_stack_top {
	struct pt_regs regs;
	unsigned long event_data, reserved;
};

struct scrub {
	const u64 *frame;
	unsigned long exit;
	enum rr_scrub_kind kind;
};

static DEFINE_PER_CPU(struct scrub, scrub);
static bool by_fred __ro_after_init;

void rr_nmi_scrub_begin(enum rr_scrub_kind kind, const u64 *frame, unsigned long exit)
{
	__this_cpu_write(scrub.kind, kind);
	__this_cpu_write(scrub.exit, exit);
	barrier();
	__this_cpu_write(scrub.frame, frame);
}

void rr_nmi_scrub_end(void)
{
	__this_cpu_write(scrub.frame, NULL);
}

bool rr_nmi_by_fred(void)
{
	return by_fred;
}

void *rr_nmi_stack_end(void)
{
	return (void *)CEA_ESTACK_TOP(&get_cpu_entry_area(smp_processor_id())->estacks, NMI);
}

static bool layout_is_known(const struct pt_regs *regs)
{
	const struct fred_stack_top *fred = (struct fred_stack_top *)rr_nmi_stack_end() - 1;
	const struct idt_stack_top *top = (struct idt_stack_top *)rr_nmi_stack_end() - 1;

	if (rr_test_hook("other-entry-code"))
		return false;
	if (by_fred)
		return regs == &fred->regs;
	return regs == &top->regs && !memcmp(&top->resume, &regs->ip, sizeof(top->resume)) &&
	       !memcmp(&top->pushed, &regs->ip, sizeof(top->pushed)) && top->executing == 1 &&
	       top->dx == regs->dx;
}

static void redirect_idt_copies(struct pt_regs *regs, unsigned long exit, unsigned long frame)
{
	struct idt_stack_top *top = container_of(regs, struct idt_stack_top, regs);

	top->dx = 0;
	top->pushed.flags &= ~ARITHMETIC_FLAGS;

	/*
	 * A nested NMI may replace `resume` at any instruction. Its frame must then stand, and the
	 * repeat takes the new values from `regs`.
	 */
	cmpxchg_local(&top->resume.ip, regs->ip, exit);
	cmpxchg_local(&top->resume.sp, regs->sp, frame);
	cmpxchg_local(&top->resume.flags, regs->flags, regs->flags & ~ARITHMETIC_FLAGS);
}

static void abandon(struct pt_regs *regs, unsigned long frame)
{
	const unsigned long exit = __this_cpu_read(scrub.exit);

	memzero_explicit(regs, offsetof(struct pt_regs, orig_ax));
	if (by_fred) /* the exit is no target of an indirect branch, and has no ENDBR */
		((struct return_frame *)&regs->ip)->cs &= ~FRED_CS_AWAITS_ENDBR;
	else
		redirect_idt_copies(regs, exit, frame);
	regs->ip = exit;
	regs->sp = frame;
	regs->flags &= ~ARITHMETIC_FLAGS;
	regs->ax = RR_RESTART;
}

static int scrub_step(unsigned int type, struct pt_regs *regs)
{
	const u64 *frame_word = __this_cpu_read(scrub.frame);
	const enum rr_scrub_kind kind = __this_cpu_read(scrub.kind);
	const unsigned long frame = frame_word ? READ_ONCE(*frame_word) : 0;
	/* On another stack, the NMI hit the handler of an exception, which must run to its end. */
	const bool in_routine = frame && frame - regs->sp < PAGE_SIZE;

	if (frame_word && kind == RR_SCRUB_SELF_TEST) {
		if (in_routine && layout_is_known(regs))
			abandon(regs, frame);
		if (in_routine)
			WRITE_ONCE(rr_nmi_wait, RR_NMI_WAIT_OVER);
		return NMI_HANDLED;
	}
	if (in_routine && !rr_test_hook("no-scrub")) {
		abandon(regs, frame);
		/* The step's exit wipes these too, but later handlers may sample or dump them. */
		if (kind == RR_SCRUB_STEP && !rr_test_hook("no-vector-wipe"))
			rr_wipe_vector_registers(boot_cpu_has(X86_FEATURE_AVX512F));
	}
	return NMI_DONE; /* it is still somebody else's NMI */
}

int rr_nmi_init(void)
{
	int error;

	by_fred = (__read_cr4() & CR4_FRED) || rr_test_hook("fred");
	error = register_nmi_handler(NMI_LOCAL, scrub_step, NMI_FLAG_FIRST, KBUILD_MODNAME);
	if (error)
		return error;
	error = rr_nmi_self_test();
	if (error)
		rr_nmi_exit();
	return error;
}

void rr_nmi_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
