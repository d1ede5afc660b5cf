// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "keyring.h"

#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/xarray.h>
#include <regrsa_ioctl.h>

struct rr_keyring {
	struct mutex mutex;
	struct xarray keys;
	u32 next_handle; /* counts up, so that a stale handle does not name a newer key */
	unsigned int count;
};

struct rr_keyring *rr_keyring_new(void)
{
	struct rr_keyring *keyring = kzalloc(sizeof(*keyring), GFP_KERNEL_ACCOUNT);

	if (keyring) {
		mutex_init(&keyring->mutex);
		xa_init_flags(&keyring->keys, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	}
	return keyring;
}

void rr_keyring_free(struct rr_keyring *keyring)
{
	unsigned long handle;
	struct rr_key *key;

	xa_for_each(&keyring->keys, handle, key)
		kfree(key);
	xa_destroy(&keyring->keys);
	mutex_destroy(&keyring->mutex);
	kfree(keyring);
}

int rr_keyring_add(struct rr_keyring *keyring, struct rr_key *key)
{
	int error = -ENOSPC;
	u32 handle;

	mutex_lock(&keyring->mutex);
	if (keyring->count < REGRSA_IOC_MAX_KEYS)
		error = xa_alloc_cyclic(&keyring->keys, &handle, key, XA_LIMIT(1, INT_MAX),
					&keyring->next_handle, GFP_KERNEL);
	if (error >= 0)
		keyring->count++;
	mutex_unlock(&keyring->mutex);
	return error < 0 ? error : handle;
}

int rr_keyring_remove(struct rr_keyring *keyring, u32 handle)
{
	struct rr_key *key;
	int error = -ENOENT;

	mutex_lock(&keyring->mutex);
	key = handle ? xa_erase(&keyring->keys, handle) : NULL;
	if (key) {
		keyring->count--;
		error = 0;
	}
	mutex_unlock(&keyring->mutex);
	kfree(key);
	return error;
}

int rr_keyring_count(struct rr_keyring *keyring)
{
	return READ_ONCE(keyring->count);
}

struct rr_key *rr_keyring_copy(struct rr_keyring *keyring, u32 handle)
{
	struct rr_key *key, *copy = ERR_PTR(-ENOENT);

	mutex_lock(&keyring->mutex);
	key = xa_load(&keyring->keys, handle);
	if (key)
		copy = kmemdup(key, rr_key_bytes(key), GFP_KERNEL_ACCOUNT);
	mutex_unlock(&keyring->mutex);
	return copy ?: ERR_PTR(-ENOMEM);
}
