// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/host_state.h"
#include "padding.h"
#include "private.h"

static regrsa_status check_digest(size_t digest_len, regrsa_hash hash)
{
    if (!regrsa_hash_name(hash))
        return rr_check_plain_hash(hash);
    if (digest_len != regrsa_hash_size(hash))
        return rr_fail(REGRSA_ERR_INPUT,
                       "the digest has the wrong length: %zu bytes, where %s has %zu", digest_len,
                       regrsa_hash_name(hash), regrsa_hash_size(hash));
    return REGRSA_OK;
}

static regrsa_status sign_pkcs1(const regrsa_key *key, uint8_t *sig, size_t sig_cap,
                                struct rr_bytes prefix, struct rr_bytes data)
{
    const size_t size = regrsa_key_size(key);
    const size_t room = size - RR_PKCS1_OVERHEAD - prefix.size;
    uint8_t block[REGRSA_MAX_KEY_SIZE];

    RR_TRY(rr_key_check_unrestricted(key, "make PKCS#1 v1.5 signatures"));
    RR_TRY(rr_check_capacity(sig_cap, size));
    if (data.size > room)
        return rr_fail(REGRSA_ERR_INPUT, "the input has %zu bytes, and this key signs at most %zu",
                       data.size, room);
    rr_pad_pkcs1(block, size, prefix, data);
    return rr_rsa_private(key, sig, block, false);
}

regrsa_status regrsa_sign_pkcs1(const regrsa_key *key, uint8_t *sig, size_t sig_cap,
                                const uint8_t *digest, size_t digest_len, regrsa_hash hash)
{
    uint8_t prefix[RR_MAX_DIGEST_INFO_PREFIX_BYTES];

    if (!key || !sig || (!digest && digest_len))
        return rr_fail_null();
    RR_TRY(rr_key_check_rsa(key, "make RSA signatures"));
    RR_TRY(check_digest(digest_len, hash));
    return sign_pkcs1(key, sig, sig_cap,
                      (struct rr_bytes){prefix, rr_digest_info_prefix(prefix, hash)},
                      (struct rr_bytes){digest, digest_len});
}

regrsa_status regrsa_sign_pkcs1_raw(const regrsa_key *key, uint8_t *sig, size_t sig_cap,
                                    const uint8_t *data, size_t data_len)
{
    if (!key || !sig || (!data && data_len))
        return rr_fail_null();
    RR_TRY(rr_key_check_rsa(key, "make RSA signatures"));
    return sign_pkcs1(key, sig, sig_cap, (struct rr_bytes){NULL, 0},
                      (struct rr_bytes){data, data_len});
}

static regrsa_status choose_salt_size(size_t *size, const struct rr_rsa_key *sealed,
                                      size_t digest_size, int requested)
{
    const size_t most = rr_pss_encoded_bytes(sealed->modulus_bits) - digest_size - RR_PSS_OVERHEAD;

    if (requested >= 0)
        *size = (size_t)requested;
    else if (requested == REGRSA_SALT_DIGEST)
        *size = digest_size;
    else if (requested == REGRSA_SALT_MAX)
        *size = most;
    else if (requested == REGRSA_SALT_DIGEST_MAX)
        *size = digest_size < most ? digest_size : most;
    else
        return rr_fail(REGRSA_ERR_ARGUMENT, "%d is not a salt length", requested);
    if (*size > most)
        return rr_fail(REGRSA_ERR_ARGUMENT,
                       "a salt of %zu bytes is too long: this key and hash leave room for %zu",
                       *size, most);
    return REGRSA_OK;
}

static regrsa_status check_restrictions(const struct rr_rsa_key *sealed, struct rr_hashes hashes,
                                        size_t salt_size)
{
    if (sealed->usage != RR_USAGE_PSS_RESTRICTED ||
        (hashes.message == sealed->pss_hash && hashes.mgf1 == sealed->pss_mgf1_hash &&
         salt_size >= sealed->pss_min_salt_bytes))
        return REGRSA_OK;
    return rr_fail(REGRSA_ERR_KEY_USAGE,
                   "this RSA-PSS key is restricted to %s, MGF1 with %s and a salt of at least %u "
                   "bytes",
                   regrsa_hash_name(sealed->pss_hash), regrsa_hash_name(sealed->pss_mgf1_hash),
                   sealed->pss_min_salt_bytes);
}

regrsa_status regrsa_sign_pss(const regrsa_key *key, uint8_t *sig, size_t sig_cap,
                              const uint8_t *digest, size_t digest_len, regrsa_hash hash,
                              regrsa_hash mgf1_hash, int salt_len)
{
    RR_KEEP_HOST_STATE;
    const struct rr_hashes hashes = {hash, mgf1_hash};
    uint8_t block[REGRSA_MAX_KEY_SIZE];
    uint8_t salt[REGRSA_MAX_KEY_SIZE];
    size_t salt_size = 0;

    if (!key || !sig || (!digest && digest_len))
        return rr_fail_null();
    RR_TRY(rr_key_check_rsa(key, "make RSA signatures"));

    const struct rr_rsa_key *sealed = rr_rsa(&key->public_half.sealed);
    RR_TRY(rr_check_plain_hash(hash));
    RR_TRY(rr_check_plain_hash(mgf1_hash));
    RR_TRY(check_digest(digest_len, hash));
    RR_TRY(choose_salt_size(&salt_size, sealed, digest_len, salt_len));
    RR_TRY(check_restrictions(sealed, hashes, salt_size));
    RR_TRY(rr_check_capacity(sig_cap, regrsa_key_size(key)));
    RR_TRY(rr_random(salt, salt_size));
    RR_TRY(rr_pad_pss(block, sealed->modulus_bits, digest, (struct rr_bytes){salt, salt_size},
                      hashes));
    return rr_rsa_private(key, sig, block, false);
}
