// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Loads only where every protection can be set up. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "custody.h"
#include "device.h"
#include "log_hook.h"
#include "nmi.h"
#include "self_test.h"

#include <linux/module.h>
#include <asm/cpufeature.h>

#if defined(CONFIG_CFI_CLANG) || defined(CONFIG_CFI)
#error "regrsa's engines carry no type hashes, so a kernel with CFI cannot call them"
#endif

static char *engine_name = "auto";
module_param_named(engine, engine_name, charp, 0444);
MODULE_PARM_DESC(engine, "auto (the fastest that this CPU can run), mulx or ifma");

static int __init check_cpu(void)
{
	const char *missing;

	if (cpu_feature_enabled(X86_FEATURE_XENPV)) {
		pr_err("cannot run under Xen PV, which keeps debug registers in memory\n");
		return -ENODEV;
	}
	rr_module_engine =
		strcmp(engine_name, "auto") ? rr_engine_named(engine_name) : rr_engine_best();
	if (!rr_module_engine) {
		pr_err("there is no engine \"%*pE\"\n", (int)strnlen(engine_name, 32), engine_name);
		return -EINVAL;
	}
	missing = rr_engine_missing_feature(rr_module_engine);
	if (missing) {
		pr_err("the %s engine needs %s\n", rr_module_engine->name, missing);
		return -ENODEV;
	}
	return 0;
}

static int __init regrsa_init(void)
{
	int error = check_cpu();

	if (error)
		return error;
	error = rr_log_hook_init();
	if (error)
		return error;
	error = rr_nmi_init();
	if (error)
		goto exit_log_hook;
	error = rr_custody_init();
	if (error)
		goto exit_nmi;
	error = rr_self_test();
	if (error)
		goto exit_custody;
	error = rr_device_init();
	if (error)
		goto exit_custody;
	pr_info("ready with the %s engine, and locked\n", rr_module_engine->name);
	return 0;

exit_custody:
	rr_custody_exit();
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
	rr_custody_exit();
	rr_nmi_exit();
	rr_log_hook_exit();
}

module_init(regrsa_init);
module_exit(regrsa_exit);

MODULE_DESCRIPTION("RSA private-key operations with every secret in CPU registers");
MODULE_LICENSE("Dual MIT/GPL");
