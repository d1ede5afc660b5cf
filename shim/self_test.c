// SPDX-License-Identifier: MIT OR GPL-2.0-only
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "self_test.h"
#include "core/ec/key.h"
#include "core/rsa/request.h"
#include "counters.h"
#include "engines.h"
#include "known_answer.h"
#include "lock_state.h"

#include <linux/slab.h>

static int check_answers(const struct rr_session *session, struct rr_key *key)
{
	u8 output[sizeof(known_output) + sizeof(known_rejection_key)];
	u8 *last_byte = (u8 *)key + sizeof(known_sealed_key) - 1;
	const struct rr_request request = rr_rsa_request(key, output, known_input, true);
	int error = rr_session_private(session, &request);

	if (error)
		return error;
	if (memcmp(output, known_output, sizeof(known_output)) ||
	    memcmp(output + sizeof(known_output), known_rejection_key, sizeof(known_rejection_key)))
		return -EIO;

	*last_byte ^= 1;
	error = rr_session_authenticate(session, key);
	*last_byte ^= 1;
	return error == -EBADMSG ? 0 : -EIO;
}

static bool draw_zeros(u8 *seed, size_t size)
{
	memset(seed, 0, size);
	return true;
}

/* A new key must pass its tag, which is computed from what was sealed. */
static int check_generation(const struct rr_session *session, enum rr_key_type_id type)
{
	union rr_ec_key blank, made;
	struct rr_request request = { .key = &blank.header,
				      .operation = RR_EC_GENERATE,
				      .output = made.bytes };

	rr_ec_blank_key(&blank, type, session->vault_id);
	request.output_size = rr_key_bytes(&blank.header);
	return rr_session_private(session, &request) ?:
						       rr_session_authenticate(session, &made.header);
}

static int check_curve(const struct rr_session *session, const u8 *sealed, const u8 *signature)
{
	const struct rr_key *key = (const struct rr_key *)sealed;
	u8 output[RR_EC_MAX_SIGNATURE_BYTES];
	const struct rr_request request = { .key = key,
					    .operation = rr_curve_of(key)->signing,
					    .input = known_input,
					    .input_size = sizeof(known_input),
					    .output = output,
					    .output_size = 2 * rr_curve_of(key)->number_bytes };
	struct rr_session seeded = *session;
	int error;

	/* ECDSA's nonce then has a known value. */
	seeded.runner.draw_nonce = draw_zeros;
	error = rr_session_private(&seeded, &request);
	if (!error && memcmp(output, signature, request.output_size))
		error = -EIO;
	return error ?: check_generation(session, key->type);
}

static int check_types(const struct rr_session *session, struct rr_key *rsa_key)
{
	return check_answers(session, rsa_key)					  ?:
		       check_curve(session, known_p256_key, known_p256_signature) ?:
		       check_curve(session, known_p384_key, known_p384_signature) ?:
		       check_curve(session, known_ed25519_key, known_ed25519_signature);
}

static int check_engines(struct rr_key *key)
{
	struct rr_session session;
	const bool unlocked = rr_current_session(&session) == REGRSA_IOC_UNLOCKED;

	for (session.engine = rr_engines; session.engine->name; session.engine++) {
		int error = 0;

		if (rr_offered_engine(session.engine->name) == session.engine)
			error = unlocked ? check_types(&session, key) : -ENOKEY;
		if (error) {
			pr_err("the %s engine failed its self-test (error %d)\n",
			       session.engine->name, error);
			return error;
		}
	}
	return 0;
}

int rr_self_test(void)
{
	struct rr_key *key = kmemdup(known_sealed_key, sizeof(known_sealed_key), GFP_KERNEL);
	unsigned int cpu;
	int error;

	if (!key)
		return -ENOMEM;
	error = rr_unlock(known_master_key, key->vault_id, known_check_value);
	if (!error) {
		error = check_engines(key);
		rr_lock(REGRSA_IOC_LOCKED_AT_START);
	} else if (error == -EOPNOTSUPP) {
		/* No unlock can succeed. Without the device, programs would fall back unawares. */
		error = 0;
	} else if (error == -EBUSY) {
		pr_err("cannot run the self-test: a debugger or profiler holds a hardware breakpoint\n");
	} else {
		pr_err("the %s engine failed its self-test (error %d)\n",
		       rr_offered_engine("auto")->name, error);
	}
	kfree(key);
	for_each_possible_cpu(cpu)
		per_cpu(rr_counters, cpu) = (struct rr_counters){};
	return error;
}
