// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "box.h"

#include "lib/base/error.h"
#include "lib/base/host_state.h"

#include <assert.h>
#include <sodium.h>

static_assert(RR_BOX_KEY_BYTES == crypto_box_PUBLICKEYBYTES, "libsodium's sizes");
static_assert(RR_BOX_OVERHEAD_BYTES == crypto_box_SEALBYTES, "libsodium's sizes");

/* Under the lock, so that no child is forked while libsodium holds its own. */
static regrsa_status start_sodium(void)
{
    rr_lock();
    const int result = sodium_init();
    rr_unlock();
    return result < 0 ? rr_fail(REGRSA_ERR_SYSTEM, "libsodium could not start") : REGRSA_OK;
}

regrsa_status rr_box_derive_keys(struct rr_box_keys *keys, const uint8_t seed[RR_BOX_KEY_BYTES])
{
    RR_TRY(start_sodium());
    if (crypto_box_seed_keypair(keys->public_key, keys->private_key, seed) != 0)
        return rr_fail(REGRSA_ERR_SYSTEM, "libsodium could not make a key pair");
    return REGRSA_OK;
}

regrsa_status rr_box_seal(uint8_t *box, const void *plaintext, size_t size,
                          const uint8_t public_key[RR_BOX_KEY_BYTES])
{
    RR_TRY(start_sodium());
    if (crypto_box_seal(box, plaintext, size, public_key) != 0)
        return rr_fail(REGRSA_ERR_FORMAT, "the public key to encrypt to is not a valid one");
    return REGRSA_OK;
}

regrsa_status rr_box_open(void *plaintext, size_t size, const uint8_t *box,
                          const struct rr_box_keys *keys)
{
    return crypto_box_seal_open(plaintext, box, size + RR_BOX_OVERHEAD_BYTES, keys->public_key,
                                keys->private_key) == 0
               ? REGRSA_OK
               : REGRSA_ERR_ALTERED;
}
