// SPDX-License-Identifier: MIT OR GPL-2.0-only
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "log_hook.h"
#include "test_hooks.h"

#include <linux/ftrace.h>
#include <linux/kdebug.h>

#if !defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS) || defined(CONFIG_LTO)
#error "To keep its key out of the log, regrsa needs CONFIG_DYNAMIC_FTRACE_WITH_REGS and no LTO"
#endif

/* Runs on entry to __show_regs(regs, mode, log_level), which reads DR0-DR3 in one mode only. */
static void notrace hide_debug_registers(unsigned long ip, unsigned long parent_ip,
					 struct ftrace_ops *ops, struct ftrace_regs *ftrace_regs)
{
	struct pt_regs *arguments = ftrace_get_regs(ftrace_regs);
	const enum show_regs_mode mode = arguments->si;

	if (mode != SHOW_REGS_SHORT && !rr_test_hook("no-log-hook"))
		arguments->si = SHOW_REGS_USER;
}

/* Not a kprobe, which misses a WARN inside another. PERMANENT pins kernel.ftrace_enabled at 1. */
static struct ftrace_ops hook = {
	.func = hide_debug_registers,
	.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_PERMANENT,
};

int rr_log_hook_init(void)
{
	unsigned char function[] = "__show_regs";
	int error = ftrace_set_filter(&hook, function, sizeof(function) - 1, 1);

	if (!error)
		error = register_ftrace_function(&hook);
	if (error) {
		pr_err("cannot keep the master key out of this log: ftrace cannot hook __show_regs (error %d); is kernel.ftrace_enabled 1?\n",
		       error);
		ftrace_free_filter(&hook);
	}
	return error;
}

void rr_log_hook_exit(void)
{
	unregister_ftrace_function(&hook);
	ftrace_free_filter(&hook);
}
