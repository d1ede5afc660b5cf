// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * A CPU without the master key (one that came online since the unlock, or lost it) hands each step
 * to one with it.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "runner.h"
#include "core/seal.h"
#include "counters.h"
#include "debug_registers.h"
#include "doitm.h"
#include "engines.h"
#include "nmi.h"
#include "test_hooks.h"

#include <linux/cpu.h>
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/sched/isolation.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <asm/fpu/api.h>

DEFINE_PER_CPU(struct rr_counters, rr_counters);

/* The CPU that last ran a step for this one. */
static DEFINE_PER_CPU(unsigned int, last_helper);

struct step {
	const struct rr_session *session;
	const struct rr_key *key;
	struct rr_work *work;
	u32 number;
};

static enum rr_outcome enter_engine(const struct step *step)
{
	const struct rr_engine *engine = step->session->engine;
	struct rr_counters *counters = this_cpu_ptr(&rr_counters);
	const u64 start = sched_clock();
	enum rr_outcome outcome;
	u64 duration;

	rr_doitm_begin();
	rr_nmi_scrub_begin(RR_SCRUB_STEP, &step->work->frame, rr_engine_exit(engine));
	outcome = engine->step(step->key, step->work, step->number);
	rr_nmi_scrub_end();
	rr_doitm_end();

	duration = sched_clock() - start;
	counters->longest_step_ns = max(counters->longest_step_ns, duration);
	counters->restarts += outcome == RR_RESTART;
	counters->steps++;
	return outcome;
}

/* Returns an enum rr_outcome, in the form that work_on_cpu() takes. */
static long run_step_here(void *argument)
{
	const struct step *step = argument;
	enum rr_outcome outcome = RR_NO_KEY;
	bool lost = false;
	unsigned long flags;

	kernel_fpu_begin_mask(KFPU_387 | KFPU_MXCSR);
	local_irq_save(flags);
	if (rr_cpu_has_key(smp_processor_id(), step->session->id)) {
		outcome = enter_engine(step);
		lost = outcome == RR_NO_KEY;
		if (lost)
			rr_wipe_this_cpu(NULL);
	}
	local_irq_restore(flags);
	if (lost)
		pr_warn_ratelimited("CPU %d does not hold the right master key\n",
				    smp_processor_id());
	kernel_fpu_end();
	return outcome;
}

static bool is_isolated(unsigned int cpu)
{
	bool isolated;

	rcu_read_lock();
	isolated = !housekeeping_cpu(cpu, HK_TYPE_DOMAIN);
	rcu_read_unlock();
	return isolated;
}

/* Asks the isolated CPUs or the others, each in turn from one step to the next. */
static enum rr_outcome ask_in_turn(struct step *step, bool isolated)
{
	/* Read once: the loop evaluates its start in every round, and this task may migrate. */
	const unsigned int start =
		rr_test_hook("one-helper") ? 0 : (this_cpu_read(last_helper) + 1) % nr_cpu_ids;
	enum rr_outcome outcome = RR_NO_KEY;
	unsigned int cpu;

	for_each_cpu_wrap(cpu, cpu_online_mask, start) {
		if (!rr_cpu_has_key(cpu, step->session->id) || is_isolated(cpu) != isolated)
			continue;
		this_cpu_write(last_helper, cpu);
		outcome = work_on_cpu(cpu, run_step_here, step);
		if (outcome != RR_NO_KEY)
			break;
	}
	return outcome;
}

/* An isolated CPU is meant to be left alone, and may never get round to a worker thread. */
static enum rr_outcome run_step_elsewhere(struct step *step)
{
	enum rr_outcome outcome;

	cpus_read_lock();
	outcome = ask_in_turn(step, false);
	if (outcome == RR_NO_KEY)
		outcome = ask_in_turn(step, true);
	cpus_read_unlock();
	return outcome;
}

static enum rr_outcome run_step(const struct rr_runner *runner, const struct rr_key *key,
				struct rr_work *work, u32 number)
{
	struct step step = { container_of(runner, struct rr_session, runner), key, work, number };
	enum rr_outcome outcome;

	cond_resched();
	outcome = run_step_here(&step);
	if (rr_test_hook("first-attempts-fail") && outcome == RR_DONE && step.session->faults &&
	    !*step.session->faults)
		return RR_FAULT;
	return outcome == RR_NO_KEY ? run_step_elsewhere(&step) : outcome;
}

static bool draw_nonce(u8 *nonce, size_t size)
{
	return get_random_bytes_wait(nonce, size) == 0;
}

static bool caller_is_dying(void)
{
	return fatal_signal_pending(current);
}

void rr_session_init(struct rr_session *session, const u8 vault_id[RR_VAULT_ID_BYTES],
		     const u8 check_value[RR_BLOCK_BYTES])
{
	static u64 last_id;

	*session = (struct rr_session){
		.runner.run_step = run_step,
		.runner.draw_nonce = draw_nonce,
		.runner.should_stop = caller_is_dying,
		.engine = rr_offered_engine("auto"),
		.id = ++last_id,
	};
	memcpy(session->vault_id, vault_id, RR_VAULT_ID_BYTES);
	memcpy(session->runner.check_value, check_value, RR_BLOCK_BYTES);
}

/* At this size the memory is whole pages, and so aligned as the engines need. */
static struct rr_work *allocate_work(void)
{
	return kvmalloc(roundup_pow_of_two(sizeof(struct rr_work)), GFP_KERNEL_ACCOUNT);
}

/* Frees `work`, and translates the status of the job that used it. */
static int finish(struct rr_work *work, enum rr_status status)
{
	static const int errors[] = {
		[RR_OK] = 0,
		[RR_ERR_RANGE] = -EDOM,
		[RR_ERR_NO_KEY] = -ENOKEY,
		[RR_ERR_TAG] = -EBADMSG,
		[RR_ERR_FAULT] = -EIO,
		[RR_ERR_BUSY] = -EAGAIN,
		[RR_ERR_INTERRUPTED] = -EINTR,
		[RR_ERR_RANDOM] = -EINTR,
		[RR_ERR_REQUEST] = -EINVAL,
	};

	kvfree(work);
	return status < ARRAY_SIZE(errors) ? errors[status] : -EIO;
}

int rr_session_probe(const struct rr_session *session)
{
	struct rr_work *work = allocate_work();

	return work ? finish(work, rr_probe(&session->runner, work)) : -ENOMEM;
}

int rr_session_authenticate(const struct rr_session *session, const struct rr_key *key)
{
	struct rr_session typed = *session;
	struct rr_work *work;

	typed.engine = rr_engine_for_key(session->engine, key);
	if (memcmp(key->vault_id, session->vault_id, RR_VAULT_ID_BYTES))
		return -EKEYREJECTED;
	work = allocate_work();
	return work ? finish(work, rr_authenticate(&typed.runner, work, key)) : -ENOMEM;
}

int rr_session_private(const struct rr_session *session, const struct rr_request *request)
{
	struct rr_session typed = *session;
	struct rr_work *work;
	enum rr_status status;

	typed.engine = rr_engine_for_key(session->engine, request->key);
	typed.runner.observer = &typed;
	if (memcmp(request->key->vault_id, session->vault_id, RR_VAULT_ID_BYTES))
		return -EKEYREJECTED;
	work = allocate_work();
	if (!work)
		return -ENOMEM;
	status = rr_private(&typed.runner, work, request);
	if (status == RR_OK)
		this_cpu_inc(rr_counters.operations);
	return finish(work, status);
}

int rr_session_seal(const struct rr_session *session, u8 *sealed, const struct rr_key *clear)
{
	struct rr_session sealing = *session;
	struct rr_work *work;

	sealing.engine = &rr_sealing_engine;
	if (memcmp(clear->vault_id, session->vault_id, RR_VAULT_ID_BYTES))
		return -EKEYREJECTED;
	work = allocate_work();
	return work ? finish(work, rr_seal_key(&sealing.runner, work, sealed, clear)) : -ENOMEM;
}

static enum rr_outcome run_pinned_step(const struct rr_runner *runner, const struct rr_key *key,
				       struct rr_work *work, u32 number)
{
	struct step step = { container_of(runner, struct rr_session, runner), key, work, number };

	return run_step_here(&step);
}

/* Tries a master key on this CPU, with preemption off. A right one that is there stays there. */
static enum rr_status try_key(const struct rr_session *session, struct rr_work *work,
			      const u8 *master_key)
{
	struct rr_session pinned = *session;
	enum rr_status status;

	pinned.runner.run_step = run_pinned_step;
	status = rr_probe(&pinned.runner, work);
	if (status == RR_OK)
		return rr_this_cpu_has(master_key) ? RR_OK : RR_ERR_NO_KEY;
	if (status != RR_ERR_NO_KEY)
		return status;

	rr_load_this_cpu(session->id, master_key);
	return rr_probe(&pinned.runner, work);
}

int rr_session_add_cpus(const struct rr_session *session, const u8 *master_key)
{
	struct rr_work *work = allocate_work();
	enum rr_status status;
	int error;

	if (!work)
		return -ENOMEM;
	preempt_disable();
	status = try_key(session, work, master_key);
	if (status == RR_OK)
		rr_load_other_cpus(session->id, master_key);
	preempt_enable();
	error = finish(work, status);
	return error == -ENOKEY ? -EKEYREJECTED : error;
}
