// SPDX-License-Identifier: MIT OR GPL-2.0-only
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "platform.h"
#include "test_hooks.h"

#include <linux/cc_platform.h>
#include <linux/moduleparam.h>
#include <linux/pm_qos.h>
#include <asm/cpufeature.h>
#include <asm/msr.h>

#define SEV_STATUS_DEBUG_SWAP BIT(7)
#define CPUID_MEMORY_ENCRYPTION 0x8000001f

/*
 * C1 and C1E keep a core powered, and wake within this time. Every deeper state in intel_idle's
 * tables takes 15 or more. src/cli/doctor/hardware.c looks for states that slip under the limit.
 */
#define SHALLOW_IDLE_MICROSECONDS 10

static bool deep_idle;
module_param(deep_idle, bool, 0444);
MODULE_PARM_DESC(deep_idle, "Allow idle states that may save the master key to RAM");

static bool allow_sev_es_host;
module_param(allow_sev_es_host, bool, 0444);
MODULE_PARM_DESC(allow_sev_es_host,
		 "Unlock although this host could start SEV-ES guests; set kvm_amd.sev_es=0 too");

static bool host_has_debug_registers;
static struct pm_qos_request idle_limit;

/* The low half of the SEV_STATUS register, or 0 outside an encrypted guest on AMD. */
static u32 sev_features(void)
{
	u32 low, high;

	if (rr_test_hook("sev-es"))
		return MSR_AMD64_SEV_ES_ENABLED |
		       (rr_test_hook("debug-swap") ? SEV_STATUS_DEBUG_SWAP : 0);
	if (!cc_platform_has(CC_ATTR_GUEST_MEM_ENCRYPT) ||
	    boot_cpu_data.x86_vendor == X86_VENDOR_INTEL)
		return 0;
	return rdmsr_safe(MSR_AMD64_SEV, &low, &high) ? MSR_AMD64_SEV_ES_ENABLED : low;
}

/* SEV-ES guests take the ASIDs from 1 to below this one, which the firmware sets. */
static u32 first_plain_sev_asid(void)
{
	u32 eax = CPUID_MEMORY_ENCRYPTION, edx;

	/* The header of cpuid_edx() differs between kernels. */
	asm volatile("cpuid" : "+a"(eax), "=d"(edx) : : "ebx", "ecx");
	return edx;
}

/*
 * KVM lets an SEV-ES or SNP guest read DR0-DR3, and without DebugSwap they stay the host's. With
 * it, some kernels save the host's to RAM. What kvm_amd allows now counts for nothing, as it
 * can be loaded at any time.
 */
static bool can_host_sev_es_guests(void)
{
	return rr_test_hook("confidential-host") ||
	       (IS_ENABLED(CONFIG_KVM_AMD_SEV) && boot_cpu_has(X86_FEATURE_SEV_ES) &&
		!cc_platform_has(CC_ATTR_GUEST_MEM_ENCRYPT) && first_plain_sev_asid() > 1);
}

int rr_platform_init(void)
{
	const u32 sev = sev_features();

	if (cpu_feature_enabled(X86_FEATURE_XENPV) || rr_test_hook("xen-pv")) {
		pr_err("cannot run under Xen PV, which keeps debug registers in memory\n");
		return -ENODEV;
	}
	/* SNP guests have the ES bit too. */
	host_has_debug_registers =
		(sev & MSR_AMD64_SEV_ES_ENABLED) && !(sev & SEV_STATUS_DEBUG_SWAP);
	return 0;
}

bool rr_platform_keeps_debug_registers(void)
{
	if (host_has_debug_registers) {
		pr_err("cannot unlock: in an SEV-ES or SNP guest without DebugSwap, the debug registers are the host's\n");
		return false;
	}
	if (can_host_sev_es_guests() && !allow_sev_es_host) {
		pr_err("cannot unlock: this host can start SEV-ES guests, which could read the master key; turn SEV-ES off in the firmware, or boot with kvm_amd.sev_es=0 regrsa.allow_sev_es_host=1\n");
		return false;
	}
	return true;
}

void rr_forbid_deep_idle(void)
{
	if (!deep_idle && !cpu_latency_qos_request_active(&idle_limit))
		cpu_latency_qos_add_request(&idle_limit, SHALLOW_IDLE_MICROSECONDS);
}

void rr_allow_deep_idle(void)
{
	if (cpu_latency_qos_request_active(&idle_limit))
		cpu_latency_qos_remove_request(&idle_limit);
}
