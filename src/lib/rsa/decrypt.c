// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/host_state.h"
#include "padding.h"
#include "private.h"

/* Decrypts a ciphertext that may lack its leading zero bytes. */
static regrsa_status decrypt_block(const regrsa_key *key, uint8_t *block, bool with_rejection_key,
                                   const uint8_t *in, size_t in_len)
{
    const size_t size = regrsa_key_size(key);

    RR_TRY(rr_key_check_unrestricted(key, "decrypt"));
    if (in_len == 0 || in_len > size)
        return rr_fail_input_size(key, in_len);
    memset(block, 0, size - in_len);
    memcpy(block + size - in_len, in, in_len);
    return rr_rsa_private(key, block, block, with_rejection_key);
}

/* The verdict becomes public here. The length does not: `longest` bytes are always copied. */
static regrsa_status release(uint8_t *out, size_t *out_len, const uint8_t *block, size_t longest,
                             struct rr_unpadded found)
{
    if (!found.valid)
        return rr_fail(REGRSA_ERR_DECRYPT, "decryption failed");
    memcpy(out, block, longest);
    *out_len = found.length;
    return REGRSA_OK;
}

regrsa_status regrsa_decrypt_oaep(const regrsa_key *key, uint8_t *out, size_t out_cap,
                                  size_t *out_len, const uint8_t *in, size_t in_len,
                                  regrsa_hash hash, regrsa_hash mgf1_hash, const uint8_t *label,
                                  size_t label_len)
{
    RR_KEEP_HOST_STATE;
    uint8_t block[REGRSA_MAX_KEY_SIZE];
    struct rr_unpadded found;

    if (!key || !out || !out_len || (!in && in_len) || (!label && label_len))
        return rr_fail_null();
    RR_TRY(rr_key_check_rsa(key, "decrypt"));
    RR_TRY(rr_check_plain_hash(hash));
    RR_TRY(rr_check_plain_hash(mgf1_hash));

    const size_t size = regrsa_key_size(key);
    if (size < rr_oaep_overhead(hash))
        return rr_fail(REGRSA_ERR_ARGUMENT, "this key is too small for OAEP with %s",
                       regrsa_hash_name(hash));
    if (in_len != size)
        return rr_fail_input_size(key, in_len);

    const size_t longest = size - rr_oaep_overhead(hash);
    RR_TRY(rr_check_capacity(out_cap, longest));

    regrsa_status status = decrypt_block(key, block, false, in, in_len);
    if (status == REGRSA_OK)
        status = rr_unpad_oaep(&found, block, size, (struct rr_bytes){label, label_len},
                               (struct rr_hashes){hash, mgf1_hash});
    if (status == REGRSA_OK)
        status = release(out, out_len, block, longest, found);
    rr_wipe(block, sizeof(block));
    return status;
}

regrsa_status regrsa_decrypt_pkcs1(const regrsa_key *key, uint8_t *out, size_t out_cap,
                                   size_t *out_len, const uint8_t *in, size_t in_len,
                                   unsigned int flags)
{
    RR_KEEP_HOST_STATE;
    uint8_t block[RR_RSA_OUTPUT_BYTES];
    const bool is_implicit = !(flags & REGRSA_PKCS1_EXPLICIT_REJECTION);
    struct rr_unpadded found;

    if (!key || !out || !out_len || (!in && in_len))
        return rr_fail_null();
    RR_TRY(rr_key_check_rsa(key, "decrypt"));

    const size_t size = regrsa_key_size(key);
    RR_TRY(rr_check_flags(flags, REGRSA_PKCS1_EXPLICIT_REJECTION));
    RR_TRY(rr_check_capacity(out_cap, size - RR_PKCS1_OVERHEAD));

    regrsa_status status = decrypt_block(key, block, is_implicit, in, in_len);
    if (status == REGRSA_OK)
        status = rr_unpad_pkcs1(&found, block, size, is_implicit ? block + size : NULL);
    if (status == REGRSA_OK)
        status = release(out, out_len, block, size - RR_PKCS1_OVERHEAD, found);
    rr_wipe(block, sizeof(block));
    return status;
}

regrsa_status regrsa_decrypt_tls_premaster(const regrsa_key *key,
                                           uint8_t premaster[REGRSA_PREMASTER_SIZE],
                                           const uint8_t *in, size_t in_len,
                                           uint16_t client_version, uint16_t alternate_version)
{
    RR_KEEP_HOST_STATE;
    uint8_t block[REGRSA_MAX_KEY_SIZE];
    uint8_t chosen[REGRSA_PREMASTER_SIZE];

    if (!key || !premaster || (!in && in_len))
        return rr_fail_null();
    RR_TRY(rr_key_check_rsa(key, "decrypt"));
    if (client_version == 0)
        return rr_fail(REGRSA_ERR_ARGUMENT, "the TLS client version is 0");
    RR_TRY(rr_random(chosen, sizeof(chosen)));

    const regrsa_status status = decrypt_block(key, block, false, in, in_len);
    if (status == REGRSA_OK) {
        rr_unpad_premaster(chosen, block, regrsa_key_size(key), client_version,
                           alternate_version ? alternate_version : client_version);
        memcpy(premaster, chosen, sizeof(chosen));
    }
    rr_wipe(block, sizeof(block));
    rr_wipe(chosen, sizeof(chosen));
    return status;
}
