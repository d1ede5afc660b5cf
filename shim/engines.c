// SPDX-License-Identifier: MIT OR GPL-2.0-only
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "engines.h"

#include <linux/bits.h>
#include <linux/moduleparam.h>
#include <linux/random.h>
#include <asm/fpu/api.h>

#define CPUID_7_ECX_VAES BIT(9)

static char *engine_name = "auto";
module_param_named(engine, engine_name, charp, 0444);
MODULE_PARM_DESC(engine,
		 "The only engine to offer (mulx, fma or ifma), or auto for all that can run");

static unsigned long offered; /* a bit for each of rr_engines */

/* From the CPU, as the engines ask it: the kernel's own list can be edited at boot. */
static bool cpu_has_vaes(void)
{
	u32 eax = 7, ecx = 0;

	asm("cpuid" : "+a"(eax), "+c"(ecx) : : "ebx", "edx");
	return ecx & CPUID_7_ECX_VAES;
}

/*
 * An engine that unseals with the same wrong keystream that it sealed with gives right answers, so
 * no known answer can show this fault. QEMU 7.2 has it.
 */
static bool wide_aes_is_wrong(void)
{
	u8 input[64], wide[32], narrow[32];

	if (!cpu_has_vaes())
		return false;
	get_random_bytes(input, sizeof(input));
	kernel_fpu_begin();
	asm volatile("vmovdqu (%[input]), %%ymm0\n\t"
		     "vaesenc 32(%[input]), %%ymm0, %%ymm0\n\t"
		     "vaesenclast 32(%[input]), %%ymm0, %%ymm0\n\t"
		     "vmovdqu %%ymm0, (%[wide])\n\t"
		     ".irp lane, 0, 16\n\t"
		     "vmovdqu \\lane(%[input]), %%xmm0\n\t"
		     "vaesenc 32+\\lane(%[input]), %%xmm0, %%xmm0\n\t"
		     "vaesenclast 32+\\lane(%[input]), %%xmm0, %%xmm0\n\t"
		     "vmovdqu %%xmm0, \\lane(%[narrow])\n\t"
		     ".endr"
		     :
		     : [input] "r"(input), [wide] "r"(wide), [narrow] "r"(narrow)
		     : "memory");
	kernel_fpu_end();
	return memcmp(wide, narrow, sizeof(wide)) != 0;
}

static void offer(const struct rr_engine *engine)
{
	/* MULX alone keeps to AES on XMM registers. */
	if (strcmp(engine->name, "mulx") && wide_aes_is_wrong())
		pr_err("the %s engine failed its self-test: this CPU's VAES gives wrong results\n",
		       engine->name);
	else
		offered |= BIT(engine - rr_engines);
}

int rr_engines_init(void)
{
	const bool automatic = !strcmp(engine_name, "auto");
	const struct rr_engine *wanted =
		automatic ? rr_engine_best() : rr_engine_named(engine_name);
	const char *missing;

	if (!wanted) {
		pr_err("there is no engine \"%*pE\"\n", (int)strnlen(engine_name, 32), engine_name);
		return -EINVAL;
	}
	missing = rr_engine_missing_feature(wanted);
	if (missing) {
		pr_err("the %s engine needs %s\n", wanted->name, missing);
		return -ENODEV;
	}
	for (const struct rr_engine *engine = rr_engines; engine->name; engine++) {
		/* Several builds may share a name, which stands for the best that can run. */
		if (engine == rr_engine_named(engine->name) && !rr_engine_missing_feature(engine) &&
		    (automatic || engine == wanted))
			offer(engine);
	}
	return offered ? 0 : -EIO;
}

static const struct rr_engine *if_offered(const struct rr_engine *engine)
{
	return engine && (offered & BIT(engine - rr_engines)) ? engine : NULL;
}

const struct rr_engine *rr_offered_engine(const char *name)
{
	if (strcmp(name, "auto"))
		return if_offered(rr_engine_named(name));
	return if_offered(rr_engine_best()) ?: &rr_engines[__ffs(offered)];
}
