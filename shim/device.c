// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Checks each request and copies it once; nothing else in the module touches user memory. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include "device.h"
#include "core/ec/request.h"
#include "core/rsa/request.h"
#include "counters.h"
#include "debug_registers.h"
#include "engines.h"
#include "keyring.h"
#include "lock_state.h"
#include "test_hooks.h"

#include <linux/capability.h>
#include <linux/compat.h>
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#define IS_ZERO(field) (!memchr_inv(&(field), 0, sizeof(field)))

struct open_file {
	struct rr_keyring *keyring;
	const struct rr_engine *engine;
};

static int check_for_lost_key(int error)
{
	if (error == -ENOKEY)
		rr_lock_if_key_lost();
	return error;
}

static int get_status(const struct open_file *file, void __user *argument)
{
	struct regrsa_ioc_status status = { .abi_version = REGRSA_IOC_ABI_VERSION };
	struct rr_session session;
	unsigned int cpu;

	if (rr_test_hook("other-abi"))
		status.abi_version++;

	/* Find a lost key now, rather than at the next operation. */
	if (rr_current_session(&session) == REGRSA_IOC_UNLOCKED)
		check_for_lost_key(rr_session_probe(&session));

	status.lock_reason = rr_current_session(&session);
	if (status.lock_reason == REGRSA_IOC_UNLOCKED) {
		status.cpus_with_key = rr_count_cpus_with_key(session.id);
		memcpy(status.vault_id, session.vault_id, sizeof(status.vault_id));
	}
	status.cpus_online = num_online_cpus();
	strscpy(status.engine, READ_ONCE(file->engine)->name, sizeof(status.engine));
	for_each_possible_cpu(cpu) {
		const struct rr_counters *counters = per_cpu_ptr(&rr_counters, cpu);

		status.operations += READ_ONCE(counters->operations);
		status.restarts += READ_ONCE(counters->restarts);
		status.faults += READ_ONCE(counters->faults);
	}
	return copy_to_user(argument, &status, sizeof(status)) ? -EFAULT : 0;
}

static int describe_cpu(void __user *argument)
{
	struct regrsa_ioc_cpu reply = {};
	const struct rr_counters *counters;
	struct rr_session session;

	if (copy_from_user(&reply, argument, offsetofend(typeof(reply), reserved)))
		return -EFAULT;
	if (reply.flags || !IS_ZERO(reply.reserved))
		return -EINVAL;
	if (reply.cpu >= nr_cpu_ids)
		return -ENOENT;
	reply.cpu = array_index_nospec(reply.cpu, nr_cpu_ids);
	if (!cpu_possible(reply.cpu))
		return -ENOENT;

	counters = per_cpu_ptr(&rr_counters, reply.cpu);
	reply.online = cpu_online(reply.cpu);
	reply.holds_key = rr_current_session(&session) == REGRSA_IOC_UNLOCKED &&
			  rr_cpu_has_key(reply.cpu, session.id);
	reply.steps = READ_ONCE(counters->steps);
	reply.restarts = READ_ONCE(counters->restarts);
	reply.longest_step_ns = READ_ONCE(counters->longest_step_ns);
	return copy_to_user(argument, &reply, sizeof(reply)) ? -EFAULT : 0;
}

static int choose_engine(struct open_file *file, const void __user *argument)
{
	struct regrsa_ioc_engine request;
	const struct rr_engine *engine;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (request.name[sizeof(request.name) - 1] || !IS_ZERO(request.reserved))
		return -EINVAL;
	engine = rr_offered_engine(request.name);
	if (!engine)
		return -ENOENT;
	WRITE_ONCE(file->engine, engine);
	return 0;
}

static void log_request(const char *event)
{
	pr_notice("%s by process %d of user %u\n", event, task_tgid_nr(current),
		  from_kuid(&init_user_ns, current_uid()));
}

/* By bytes: copy_from_user() may leave whole words in registers for an interrupt to save. */
static int copy_secret(u8 *secret, const u8 __user *source, u32 size)
{
	for (u32 i = 0; i < size; i++) {
		if (get_user(secret[i], source + i))
			return -EFAULT;
	}
	return 0;
}

static int unlock(const void __user *argument)
{
	struct regrsa_ioc_unlock request;
	u8 master_key[RR_MASTER_KEY_BYTES];
	int error;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (request.master_key_size != sizeof(master_key) || request.flags ||
	    !IS_ZERO(request.reserved))
		return -EINVAL;
	error = copy_secret(master_key, u64_to_user_ptr(request.master_key), sizeof(master_key));
	if (!error)
		error = rr_unlock(master_key, request.vault_id, request.check_value);
	memzero_explicit(master_key, sizeof(master_key));
	if (!error)
		log_request("unlocked");
	return error;
}

static int lock(unsigned long argument)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (argument)
		return -EINVAL;
	rr_lock(REGRSA_IOC_LOCKED_BY_REQUEST);
	log_request("locked");
	return 0;
}

/* Returns a well-formed key for the caller to kfree(), or an ERR_PTR. */
static struct rr_key *copy_sealed_key(u64 address, u32 size)
{
	struct rr_key *key;
	int error = -EFAULT;

	if (size < sizeof(*key) || size > RR_KEY_MAX_BYTES)
		return ERR_PTR(-EINVAL);
	key = kmalloc(size, GFP_KERNEL_ACCOUNT);
	if (!key)
		return ERR_PTR(-ENOMEM);
	if (!copy_from_user(key, u64_to_user_ptr(address), size)) {
		const enum rr_key_defect defect = rr_key_validate(key, size);

		if (defect == RR_KEY_WELL_FORMED)
			return key;
		error = defect == RR_KEY_BAD_VERSION ? -EOPNOTSUPP : -EINVAL;
	}
	kfree(key);
	return ERR_PTR(error);
}

/* A key may load unchecked, since every operation checks it again. */
static int authenticate_unless_locked(const struct rr_key *key)
{
	struct rr_session session;
	int error;

	if (rr_current_session(&session) != REGRSA_IOC_UNLOCKED)
		return 0;
	error = check_for_lost_key(rr_session_authenticate(&session, key));
	return error == -ENOKEY ? 0 : error;
}

static int load(struct rr_keyring *keyring, const void __user *argument)
{
	struct regrsa_ioc_load request;
	struct rr_key *key;
	int result;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (request.flags & ~REGRSA_IOC_LOAD_CHECK_ONLY || !IS_ZERO(request.reserved))
		return -EINVAL;
	key = copy_sealed_key(request.sealed, request.sealed_size);
	if (IS_ERR(key))
		return PTR_ERR(key);
	result = authenticate_unless_locked(key);
	if (!result && !(request.flags & REGRSA_IOC_LOAD_CHECK_ONLY))
		result = rr_keyring_add(keyring, key);
	if (result <= 0)
		kfree(key);
	return result;
}

static int unload(struct rr_keyring *keyring, const void __user *argument)
{
	struct regrsa_ioc_unload request;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	return request.reserved ? -EINVAL : rr_keyring_remove(keyring, request.handle);
}

static int get_public_key(struct rr_keyring *keyring, void __user *argument)
{
	struct regrsa_ioc_public_key reply = {};
	struct rr_key *key;
	size_t size;

	if (copy_from_user(&reply, argument, offsetofend(typeof(reply), reserved)))
		return -EFAULT;
	if (reply.flags || !IS_ZERO(reply.reserved))
		return -EINVAL;
	key = rr_keyring_copy(keyring, reply.handle);
	if (IS_ERR(key))
		return PTR_ERR(key);
	if (key->type != RR_KEY_RSA) {
		kfree(key);
		return -EINVAL;
	}

	size = rr_key_modulus_bytes(key);
	reply.modulus_bits = rr_rsa(key)->modulus_bits;
	reply.pss_min_salt_size = rr_rsa(key)->pss_min_salt_bytes;
	reply.usage = rr_rsa(key)->usage;
	reply.pss_hash = rr_rsa(key)->pss_hash;
	reply.pss_mgf1_hash = rr_rsa(key)->pss_mgf1_hash;
	memcpy(reply.vault_id, key->vault_id, sizeof(reply.vault_id));
	rr_copy_reversed(reply.exponent, rr_rsa(key)->e, sizeof(reply.exponent));
	rr_copy_reversed(reply.modulus + sizeof(reply.modulus) - size, rr_key_modulus(key), size);
	kfree(key);
	return copy_to_user(argument, &reply, sizeof(reply)) ? -EFAULT : 0;
}

/* `faults` is the request's pointer, or 0. It is written even if the operation fails. */
static int run_and_count_faults(const struct rr_session *session, const struct rr_request *request,
				u64 faults)
{
	struct rr_session counted = *session;
	u32 count = 0;
	int error;

	counted.faults = &count;
	error = rr_session_private(&counted, request);
	return faults && put_user(count, (u32 __user *)u64_to_user_ptr(faults)) ? -EFAULT : error;
}

/* The flag and the pointer go together, so that a stray value in either is refused. */
static bool has_valid_flags(u32 flags, u64 faults)
{
	return flags == (faults ? REGRSA_IOC_COUNT_FAULTS : 0);
}

static int run_private(const struct regrsa_ioc_private *request, const struct rr_key *key,
		       const struct rr_engine *engine)
{
	const size_t size = rr_key_modulus_bytes(key);
	u8 number[RR_MAX_OUTPUT_BYTES];
	const struct rr_request operation =
		rr_rsa_request(key, number, number, request->rejection_key);
	struct rr_session session;
	int error;

	if (request->input_size != size || request->output_size < size)
		return -EINVAL;
	if (copy_from_user(number, u64_to_user_ptr(request->input), size))
		return -EFAULT;
	if (rr_current_session(&session) != REGRSA_IOC_UNLOCKED)
		return -ENOKEY;

	session.engine = engine;
	error = run_and_count_faults(&session, &operation, request->faults);
	if (rr_test_hook("wrong-results"))
		number[size - 1] ^= 1;
	if (!error && copy_to_user(u64_to_user_ptr(request->output), number, size))
		error = -EFAULT;
	if (!error && request->rejection_key &&
	    copy_to_user(u64_to_user_ptr(request->rejection_key), number + size,
			 RR_REJECTION_KEY_BYTES))
		error = -EFAULT;

	/* No secrets of regrsa's, but they may be the caller's plaintext. */
	memzero_explicit(number, sizeof(number));
	return check_for_lost_key(error);
}

static int private_operation(const struct open_file *file, const void __user *argument)
{
	struct regrsa_ioc_private request;
	struct rr_key *key;
	int error;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (!has_valid_flags(request.flags, request.faults) ||
	    request.rejection_key_size != (request.rejection_key ? RR_REJECTION_KEY_BYTES : 0) ||
	    (request.handle && (request.sealed || request.sealed_size)))
		return -EINVAL;
	key = request.handle ? rr_keyring_copy(file->keyring, request.handle) :
			       copy_sealed_key(request.sealed, request.sealed_size);
	if (IS_ERR(key))
		return PTR_ERR(key);
	error = key->type == RR_KEY_RSA ? run_private(&request, key, READ_ONCE(file->engine)) :
					  -EINVAL;
	kfree(key);
	return error;
}

/* Core checks the operation against the key's type, and the lengths against both. */
static int run_typed(const struct regrsa_ioc_operation *request, enum rr_operation operation,
		     const struct rr_key *key, const struct rr_engine *engine)
{
	u8 output[RR_EC_KEY_MAX_BYTES];
	struct rr_request typed = { .key = key,
				    .operation = operation,
				    .input_size = request->input_size,
				    .output = output,
				    .output_size = request->output_size };
	struct rr_session session;
	u8 *input;
	int error;

	if (!rr_curve_of(key) || typed.output_size > sizeof(output) ||
	    rr_ec_check_request(&typed) != RR_OK)
		return -EINVAL;
	if (rr_current_session(&session) != REGRSA_IOC_UNLOCKED)
		return -ENOKEY;
	session.engine = engine;

	/* Steps read a message in place, with interrupts off, and it must not change meanwhile. */
	typed.input = input = kvmalloc(typed.input_size, GFP_KERNEL_ACCOUNT);
	if (!input)
		return -ENOMEM;
	error = copy_from_user(input, u64_to_user_ptr(request->input), typed.input_size) ?
			-EFAULT :
			run_and_count_faults(&session, &typed, request->faults);
	kvfree_sensitive(input, typed.input_size);
	if (!error && copy_to_user(u64_to_user_ptr(request->output), output, typed.output_size))
		error = -EFAULT;
	return check_for_lost_key(error);
}

static int typed_operation(const struct open_file *file, const void __user *argument)
{
	struct regrsa_ioc_operation request;
	enum rr_operation operation;
	struct rr_key *key;
	int error;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (!has_valid_flags(request.flags, request.faults) || request.reserved ||
	    (request.handle && (request.sealed || request.sealed_size)))
		return -EINVAL;
	switch (request.operation) {
	case REGRSA_IOC_ECDSA_SIGN:
		operation = RR_ECDSA_SIGN;
		break;
	case REGRSA_IOC_ED25519_SIGN:
		operation = RR_ED25519_SIGN;
		break;
	case REGRSA_IOC_EC_GENERATE:
		if (!capable(CAP_SYS_ADMIN))
			return -EPERM;
		operation = RR_EC_GENERATE;
		break;
	default:
		return -EINVAL;
	}
	key = request.handle ? rr_keyring_copy(file->keyring, request.handle) :
			       copy_sealed_key(request.sealed, request.sealed_size);
	if (IS_ERR(key))
		return PTR_ERR(key);
	error = run_typed(&request, operation, key, READ_ONCE(file->engine));
	kfree(key);
	return error;
}

static int seal_copy(const struct regrsa_ioc_seal *request, const struct rr_key *clear)
{
	struct rr_session session;
	u8 *sealed;
	int error;

	if (rr_key_validate(clear, request->size) != RR_KEY_WELL_FORMED)
		return -EINVAL;
	if (rr_current_session(&session) != REGRSA_IOC_UNLOCKED)
		return -ENOKEY;
	sealed = kmalloc(RR_KEY_MAX_BYTES, GFP_KERNEL_ACCOUNT);
	if (!sealed)
		return -ENOMEM;
	error = check_for_lost_key(rr_session_seal(&session, sealed, clear));
	if (!error && copy_to_user(u64_to_user_ptr(request->sealed), sealed, request->size))
		error = -EFAULT;
	kfree(sealed);
	return error;
}

static int seal(const void __user *argument)
{
	struct regrsa_ioc_seal request;
	struct rr_key *clear;
	int error;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (request.flags || !IS_ZERO(request.reserved))
		return -EINVAL;
	if (!request.clear && !request.sealed && !request.size)
		return 0;
	if (request.size < sizeof(*clear) || request.size > RR_KEY_MAX_BYTES)
		return -EINVAL;
	clear = kmalloc(request.size, GFP_KERNEL_ACCOUNT);
	if (!clear)
		return -ENOMEM;
	error = copy_secret((u8 *)clear, u64_to_user_ptr(request.clear), request.size);
	if (!error)
		error = seal_copy(&request, clear);
	kfree_sensitive(clear);
	return error;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct open_file *state = file->private_data;
	struct rr_keyring *keyring = state->keyring;
	void __user *pointer = (void __user *)argument;

	switch (command) {
	case REGRSA_IOC_STATUS:
		return get_status(state, pointer);
	case REGRSA_IOC_UNLOCK:
		return unlock(pointer);
	case REGRSA_IOC_LOCK:
		return lock(argument);
	case REGRSA_IOC_LOAD:
		return load(keyring, pointer);
	case REGRSA_IOC_UNLOAD:
		return unload(keyring, pointer);
	case REGRSA_IOC_COUNT:
		return argument ? -EINVAL : rr_keyring_count(keyring);
	case REGRSA_IOC_PUBLIC_KEY:
		return get_public_key(keyring, pointer);
	case REGRSA_IOC_PRIVATE:
		return private_operation(state, pointer);
	case REGRSA_IOC_OPERATION:
		return typed_operation(state, pointer);
	case REGRSA_IOC_CHOOSE_ENGINE:
		return choose_engine(state, pointer);
	case REGRSA_IOC_SEAL:
		return seal(pointer);
	case REGRSA_IOC_CPU:
		return describe_cpu(pointer);
	default:
		return -ENOTTY;
	}
}

static int device_open(struct inode *inode, struct file *file)
{
	struct open_file *state = kmalloc(sizeof(*state), GFP_KERNEL_ACCOUNT);

	if (!state)
		return -ENOMEM;
	*state = (struct open_file){ rr_keyring_new(), rr_offered_engine("auto") };
	if (!state->keyring) {
		kfree(state);
		return -ENOMEM;
	}
	file->private_data = state;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct open_file *state = file->private_data;

	rr_keyring_free(state->keyring);
	kfree(state);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "regrsa",
	.fops = &operations,
	.mode = 0600,
};

int rr_device_init(void)
{
	return misc_register(&device);
}

void rr_device_exit(void)
{
	misc_deregister(&device);
}
