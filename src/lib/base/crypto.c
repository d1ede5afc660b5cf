// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "crypto.h"

#include "error.h"
#include "hash.h"
#include "host_state.h"

#include <errno.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct {
    struct rr_context context;
    EVP_MD *digests[RR_LAST_PLAIN_HASH + 1];
    EVP_CIPHER *aes_ecb;
    EVP_CIPHER *aes_gcm;
    EVP_MAC_CTX *hmac_sha256; /* only ever copied */
    bool ready;
} shared;

static const uint8_t zeros[RR_SHA256_BYTES];

regrsa_status rr_context_open(struct rr_context *context)
{
    context->library = OSSL_LIB_CTX_new();
    context->provider = context->library ? OSSL_PROVIDER_load(context->library, "default") : NULL;
    if (context->provider)
        return REGRSA_OK;
    OSSL_LIB_CTX_free(context->library);
    return rr_fail_libcrypto("load its default provider");
}

void rr_context_close(struct rr_context *context)
{
    OSSL_PROVIDER_unload(context->provider);
    OSSL_LIB_CTX_free(context->library);
}

static bool prepare_hmac(OSSL_LIB_CTX *library)
{
    char digest[] = "SHA256";
    const OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest, 0), OSSL_PARAM_END};
    EVP_MAC *hmac = EVP_MAC_fetch(library, "HMAC", NULL);

    shared.hmac_sha256 = hmac ? EVP_MAC_CTX_new(hmac) : NULL;
    EVP_MAC_free(hmac);
    return shared.hmac_sha256 && EVP_MAC_init(shared.hmac_sha256, zeros, sizeof(zeros), parameters);
}

static void fetch_algorithms(void)
{
    if (rr_context_open(&shared.context) != REGRSA_OK)
        return;

    OSSL_LIB_CTX *library = shared.context.library;
    for (regrsa_hash hash = REGRSA_HASH_SHA1; hash <= RR_LAST_PLAIN_HASH; hash++) {
        shared.digests[hash] = EVP_MD_fetch(library, regrsa_hash_name(hash), NULL);
        if (!shared.digests[hash])
            return;
    }
    shared.aes_ecb = EVP_CIPHER_fetch(library, "AES-256-ECB", NULL);
    shared.aes_gcm = EVP_CIPHER_fetch(library, "AES-256-GCM", NULL);
    shared.ready = shared.aes_ecb && shared.aes_gcm && prepare_hmac(library);
}

regrsa_status rr_crypto_start(void)
{
    static atomic_bool has_tried;

    /* Under the lock, so that no child is forked while libcrypto holds its own to start up. */
    if (!has_tried) {
        RR_KEEP_HOST_STATE;

        rr_lock();
        if (!has_tried)
            fetch_algorithms();
        has_tried = true;
        rr_unlock();
    }
    return shared.ready ? REGRSA_OK : rr_fail_libcrypto("supply its hashes and AES");
}

OSSL_LIB_CTX *rr_crypto_library(void)
{
    return shared.context.library;
}

const EVP_CIPHER *rr_aes_256_ecb(void)
{
    return shared.aes_ecb;
}

const EVP_CIPHER *rr_aes_256_gcm(void)
{
    return shared.aes_gcm;
}

regrsa_status rr_digest(uint8_t *digest, regrsa_hash hash, const struct rr_bytes *parts,
                        size_t count)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok = context && EVP_DigestInit_ex2(context, shared.digests[hash], NULL);

    for (size_t i = 0; ok && i < count; i++)
        ok = EVP_DigestUpdate(context, parts[i].data, parts[i].size);
    ok = ok && EVP_DigestFinal_ex(context, digest, NULL);
    EVP_MD_CTX_free(context);
    return ok ? REGRSA_OK : rr_fail_libcrypto("compute a hash");
}

regrsa_status rr_hmac_sha256(uint8_t mac[RR_SHA256_BYTES], const uint8_t key[RR_SHA256_BYTES],
                             const struct rr_bytes *parts, size_t count)
{
    EVP_MAC_CTX *context = EVP_MAC_CTX_dup(shared.hmac_sha256);
    bool ok = context && EVP_MAC_init(context, key, RR_SHA256_BYTES, NULL);
    size_t size;

    for (size_t i = 0; ok && i < count; i++)
        ok = EVP_MAC_update(context, parts[i].data, parts[i].size);
    ok = ok && EVP_MAC_final(context, mac, &size, RR_SHA256_BYTES);
    EVP_MAC_CTX_free(context);
    return ok ? REGRSA_OK : rr_fail_libcrypto("compute an HMAC");
}

/* Not getrandom(), which from glibc 2.41 keeps its generator in this process's memory. */
regrsa_status rr_random(void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            TEMP_FAILURE_RETRY(syscall(SYS_getrandom, (char *)bytes + done, size - done, 0));

        if (got < 0)
            return rr_fail_errno("cannot get random bytes");
        done += (size_t)got;
    }
    return REGRSA_OK;
}
