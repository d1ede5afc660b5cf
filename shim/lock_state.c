// SPDX-License-Identifier: MIT OR GPL-2.0-only
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "lock_state.h"
#include "core/fault_limit.h"
#include "counters.h"
#include "debug_registers.h"
#include "platform.h"
#include "reservation.h"

#include <linux/cpu.h>
#include <linux/mutex.h>
#include <linux/reboot.h>
#include <linux/seqlock.h>
#include <linux/smp.h>
#include <linux/suspend.h>

/* Serialises every change below. It is taken before cpus_read_lock(). */
static DEFINE_MUTEX(state_mutex);
static bool sleeping, shutting_down;
static struct rr_fault_limit fault_limit;

/* Operations read these two without waiting for the mutex. */
static DEFINE_SEQLOCK(state_lock);
static u32 lock_reason = REGRSA_IOC_LOCKED_AT_START;
static struct rr_session current_session;

static void publish(u32 reason, const struct rr_session *session)
{
	write_seqlock(&state_lock);
	lock_reason = reason;
	current_session = *session;
	write_sequnlock(&state_lock);
}

u32 rr_current_session(struct rr_session *session)
{
	unsigned int sequence;
	u32 reason;

	do {
		sequence = read_seqbegin(&state_lock);
		reason = lock_reason;
		*session = current_session;
	} while (read_seqretry(&state_lock, sequence));
	return reason;
}

static bool is_unlocked(void)
{
	lockdep_assert_held(&state_mutex);
	return lock_reason == REGRSA_IOC_UNLOCKED;
}

/* A step runs with interrupts off, so once every CPU has answered, none is in one. */
static void wipe_and_release(void)
{
	on_each_cpu(rr_wipe_this_cpu, NULL, true);
	rr_release_debug_registers();
	rr_allow_deep_idle();
}

static void end_session(u32 reason)
{
	static const struct rr_session none;

	if (!is_unlocked())
		return;
	publish(reason, &none);
	wipe_and_release();
}

void rr_lock(u32 reason)
{
	mutex_lock(&state_mutex);
	end_session(reason);
	mutex_unlock(&state_mutex);
}

void rr_lock_if_key_lost(void)
{
	mutex_lock(&state_mutex);
	if (is_unlocked() && rr_count_cpus_with_key(current_session.id) == 0) {
		pr_err("locked: no CPU holds the master key any more; did a KVM guest overwrite it?\n");
		end_session(REGRSA_IOC_LOCKED_KEY_LOST);
	}
	mutex_unlock(&state_mutex);
}

static void note_fault(void *observer)
{
	const struct rr_session *session = observer;

	if (session->faults)
		++*session->faults;
	this_cpu_inc(rr_counters.faults);
	pr_err_ratelimited("a result failed its check, and was withheld\n");

	mutex_lock(&state_mutex);
	if (current_session.id == session->id &&
	    rr_fault_reaches_limit(&fault_limit, ktime_get_boottime_seconds())) {
		pr_crit("locked: %d results failed their check within %d seconds\n", RR_FAULT_LIMIT,
			RR_FAULT_LIMIT_SECONDS);
		end_session(REGRSA_IOC_LOCKED_BY_FAULTS);
	}
	mutex_unlock(&state_mutex);
}

static int add_online_cpus(const struct rr_session *session, const u8 *master_key)
{
	int error;

	cpus_read_lock();
	error = rr_reserve_debug_registers() ?: rr_session_add_cpus(session, master_key);
	cpus_read_unlock();
	return error;
}

static int begin_session(const u8 *master_key, const u8 *vault_id, const u8 *check_value)
{
	struct rr_session session;
	int error;

	if (!rr_platform_keeps_debug_registers())
		return -EOPNOTSUPP;
	rr_session_init(&session, vault_id, check_value);
	session.runner.note_fault = note_fault;
	memset(&fault_limit, 0, sizeof(fault_limit));
	rr_forbid_deep_idle();
	error = add_online_cpus(&session, master_key);
	if (error)
		wipe_and_release();
	else
		publish(REGRSA_IOC_UNLOCKED, &session);
	return error;
}

/* A wrong key is an error only if some CPU needed the right one. */
static int extend_session(const u8 *master_key)
{
	const int error = add_online_cpus(&current_session, master_key);

	if (error == -EKEYREJECTED &&
	    rr_count_cpus_with_key(current_session.id) == num_online_cpus())
		return 0;
	return error;
}

int rr_unlock(const u8 master_key[RR_MASTER_KEY_BYTES], const u8 vault_id[RR_VAULT_ID_BYTES],
	      const u8 check_value[RR_BLOCK_BYTES])
{
	int error;

	if (mutex_lock_killable(&state_mutex))
		return -EINTR;
	if (sleeping || shutting_down)
		error = -EAGAIN;
	else if (!is_unlocked())
		error = begin_session(master_key, vault_id, check_value);
	else if (memcmp(vault_id, current_session.vault_id, RR_VAULT_ID_BYTES) ||
		 memcmp(check_value, current_session.runner.check_value, RR_BLOCK_BYTES))
		error = -EEXIST;
	else
		error = extend_session(master_key);
	mutex_unlock(&state_mutex);
	return error;
}

static int on_power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	mutex_lock(&state_mutex);
	sleeping = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
		   event == PM_RESTORE_PREPARE;
	if (sleeping)
		end_session(REGRSA_IOC_LOCKED_BY_SUSPEND);
	mutex_unlock(&state_mutex);
	return NOTIFY_OK;
}

static int on_shutdown(struct notifier_block *block, unsigned long event, void *unused)
{
	mutex_lock(&state_mutex);
	shutting_down = true;
	end_session(REGRSA_IOC_LOCKED_BY_SHUTDOWN);
	mutex_unlock(&state_mutex);
	return NOTIFY_OK;
}

/* Runs on the CPU that is leaving, which would otherwise keep its debug registers. */
static int on_cpu_offline(unsigned int cpu)
{
	local_irq_disable();
	rr_wipe_this_cpu(NULL);
	local_irq_enable();
	return 0;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_event };
static struct notifier_block shutdown_notifier = { .notifier_call = on_shutdown };
static int hotplug_state;

int rr_lock_state_init(void)
{
	int error;

	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "regrsa:online", NULL,
						  on_cpu_offline);
	if (hotplug_state < 0)
		return hotplug_state;
	error = register_pm_notifier(&power_notifier);
	if (error)
		goto remove_hotplug_state;
	error = register_reboot_notifier(&shutdown_notifier);
	if (error)
		goto remove_power_notifier;
	return 0;

remove_power_notifier:
	unregister_pm_notifier(&power_notifier);
remove_hotplug_state:
	cpuhp_remove_state_nocalls(hotplug_state);
	return error;
}

void rr_lock_state_exit(void)
{
	rr_lock(REGRSA_IOC_LOCKED_BY_SHUTDOWN);
	unregister_reboot_notifier(&shutdown_notifier);
	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
}
