// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "common.h"

#include <openssl/crypto.h>

#include <pthread.h>
#include <string.h>

static pthread_mutex_t tables_mutex = PTHREAD_MUTEX_INITIALIZER;
static OSSL_LIB_CTX *_Atomic libctx; /* never freed */

bool rr_bytes_equal(struct rr_bytes one, struct rr_bytes other)
{
    return one.size == other.size && (one.size == 0 || !memcmp(one.data, other.data, one.size));
}

CK_RV rr_offer_length(const void *out, CK_ULONG *length, size_t needed)
{
    if (!length)
        return CKR_ARGUMENTS_BAD;

    const bool fits = !out || *length >= needed;
    *length = needed;
    return fits ? CKR_OK : CKR_BUFFER_TOO_SMALL;
}

void rr_tables_lock(void)
{
    pthread_mutex_lock(&tables_mutex);
}

void rr_tables_unlock(void)
{
    pthread_mutex_unlock(&tables_mutex);
}

OSSL_LIB_CTX *rr_libctx(void)
{
    OSSL_LIB_CTX *made = libctx ? NULL : OSSL_LIB_CTX_new();

    if (made && !atomic_compare_exchange_strong(&libctx, &(OSSL_LIB_CTX *){NULL}, made))
        OSSL_LIB_CTX_free(made);
    return libctx;
}
