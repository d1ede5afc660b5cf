// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "doitm.h"
#include "test_hooks.h"

#include <linux/cache.h>
#include <asm/cpufeature.h>
#include <asm/msr.h>

#define ARCH_CAPABILITIES_DOITM BIT(12)
#define UARCH_MISC_CTL 0x1b01
#define UARCH_MISC_CTL_DOITM BIT(0)

static bool needs_switching __ro_after_init;
static u32 usual_low __ro_after_init, usual_high __ro_after_init;

static bool cpu_has_doitm(void)
{
	u32 low, high;

	return rr_test_hook("doitm") || (boot_cpu_has(X86_FEATURE_ARCH_CAPABILITIES) &&
					 !rdmsr_safe(MSR_IA32_ARCH_CAPABILITIES, &low, &high) &&
					 (low & ARCH_CAPABILITIES_DOITM));
}

void rr_doitm_init(void)
{
	needs_switching = cpu_has_doitm() && !rdmsr_safe(UARCH_MISC_CTL, &usual_low, &usual_high) &&
			  !(usual_low & UARCH_MISC_CTL_DOITM);
}

void rr_doitm_begin(void)
{
	if (needs_switching)
		wrmsr_safe(UARCH_MISC_CTL, usual_low | UARCH_MISC_CTL_DOITM, usual_high);
}

void rr_doitm_end(void)
{
	if (needs_switching)
		wrmsr_safe(UARCH_MISC_CTL, usual_low, usual_high);
}
