// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Loads only where every protection can be set up. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "device.h"
#include "doitm.h"
#include "engines.h"
#include "lock_state.h"
#include "log_hook.h"
#include "nmi.h"
#include "platform.h"
#include "self_test.h"
#include "test_hooks.h"

#include <linux/module.h>

#if defined(CONFIG_CFI_CLANG) || defined(CONFIG_CFI)
#error "regrsa's engines carry no type hashes, so a kernel with CFI cannot call them"
#endif

#ifdef RR_TEST_BUILD
char *rr_test_hooks = "";
module_param_named(test_hooks, rr_test_hooks, charp, 0444);
MODULE_PARM_DESC(test_hooks, "For tests alone: this build can leak keys on purpose");
#endif

static int __init regrsa_init(void)
{
	int error = rr_platform_init() ?: rr_engines_init();

	if (error)
		return error;
	if (__is_defined(RR_TEST_BUILD))
		pr_crit("this build is for tests, and can leak keys on purpose\n");
	rr_doitm_init();
	error = rr_log_hook_init();
	if (error)
		return error;
	error = rr_nmi_init();
	if (error)
		goto exit_log_hook;
	error = rr_lock_state_init();
	if (error)
		goto exit_nmi;
	error = rr_self_test();
	if (error)
		goto exit_lock_state;
	error = rr_device_init();
	if (error)
		goto exit_lock_state;
	pr_info("ready with the %s engine, and locked\n", rr_offered_engine("auto")->name);
	return 0;

exit_lock_state:
	rr_lock_state_exit();
exit_nmi:
	rr_nmi_exit();
exit_log_hook:
	rr_log_hook_exit();
	return error;
}

/* The key goes before the protections do. */
static void __exit regrsa_exit(void)
{
	rr_device_exit();
	rr_lock_state_exit();
	rr_nmi_exit();
	rr_log_hook_exit();
}

module_init(regrsa_init);
module_exit(regrsa_exit);

MODULE_DESCRIPTION("RSA private-key operations with every secret in CPU registers");
MODULE_LICENSE("Dual MIT/GPL");
