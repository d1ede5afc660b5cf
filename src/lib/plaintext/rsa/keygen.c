// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/base/interruption.h"
#include "lib/plaintext/confine.h"
#include "lib/plaintext/new_key.h"

#include <openssl/bn.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>

enum { PRIME_FOUND = 3 }; /* see BN_GENCB_call(3) */

struct generation {
    unsigned int bits;
    regrsa_progress_fn *progress;
    void *user;
    unsigned int primes_found;
    regrsa_status status; /* other than REGRSA_OK once the search is to stop */
};

static regrsa_status call_progress(void *argument)
{
    const struct generation *job = argument;

    return job->progress(job->user, job->primes_found) == 0
               ? REGRSA_OK
               : rr_fail(REGRSA_ERR_CANCELLED, "key generation was cancelled");
}

static int report_progress(EVP_PKEY_CTX *generator)
{
    struct generation *job = EVP_PKEY_CTX_get_app_data(generator);

    if (EVP_PKEY_CTX_get_keygen_info(generator, 0) == PRIME_FOUND && job->primes_found < 2)
        job->primes_found++;
    if (job->status == REGRSA_OK)
        job->status = rr_check_interruption();
    if (job->status == REGRSA_OK && job->progress)
        job->status = rr_call_outside(call_progress, job);
    return job->status == REGRSA_OK;
}

static regrsa_status generate(EVP_PKEY **key, OSSL_LIB_CTX *context, void *argument)
{
    struct generation *job = argument;
    EVP_PKEY_CTX *generator = EVP_PKEY_CTX_new_from_name(context, "RSA", NULL);
    bool ok = generator && EVP_PKEY_keygen_init(generator) > 0 &&
              EVP_PKEY_CTX_set_rsa_keygen_bits(generator, (int)job->bits) > 0;

    if (ok) {
        EVP_PKEY_CTX_set_app_data(generator, job);
        EVP_PKEY_CTX_set_cb(generator, report_progress);
        ok = EVP_PKEY_generate(generator, key) > 0;
    }
    EVP_PKEY_CTX_free(generator);
    RR_TRY(job->status);
    return ok ? REGRSA_OK : rr_fail_libcrypto("generate a key");
}

/*
 * libcrypto's prime test frees its Montgomery context without clearing -1/p mod 2^64, which gives a
 * prime's low 64 bits. No caller can reach that context, and a library may not replace libcrypto's
 * allocator as the command does. So short of a prime search of our own, this is the only cure:
 * malloc hands the latest freed blocks out first, and a new context starts as zeros.
 */
static void overwrite_freed_montgomery_contexts(void)
{
    BN_MONT_CTX *contexts[256];
    const size_t count = sizeof(contexts) / sizeof(BN_MONT_CTX *);

    for (size_t i = 0; i < count; i++)
        contexts[i] = BN_MONT_CTX_new();
    for (size_t i = 0; i < count; i++)
        BN_MONT_CTX_free(contexts[i]);
}

regrsa_status regrsa_keygen(const regrsa_config *config, uint8_t *sealed, size_t sealed_cap,
                            size_t *sealed_len, unsigned int bits, regrsa_progress_fn *progress,
                            void *user)
{
    RR_KEEP_HOST_STATE;
    struct generation job = {.bits = bits, .progress = progress, .user = user};

    if (!sealed || !sealed_len)
        return rr_fail_null();
    /* FIPS 186's primes are of equal length, and libcrypto would quietly drop an odd bit. */
    if (bits < REGRSA_MIN_BITS || bits > REGRSA_MAX_BITS || bits % 2)
        return rr_fail_hint(REGRSA_ERR_LIMIT, "the usual sizes are 2048, 3072 and 4096",
                            "cannot generate %u bits: an even number from %d to %d is supported",
                            bits, REGRSA_MIN_BITS, REGRSA_MAX_BITS);

    const regrsa_status status =
        rr_seal_new_key(config, sealed, sealed_cap, sealed_len,
                        (struct rr_key_source){generate, &job, .before_prompt = false});
    overwrite_freed_montgomery_contexts();
    return status;
}
