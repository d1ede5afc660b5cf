/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What every part of the module uses. */
#ifndef RR_PKCS11_COMMON_H
#define RR_PKCS11_COMMON_H

#include <openssl/types.h>
#include <p11-kit/pkcs11.h>
#include <regrsa.h>

#include <stdatomic.h>
#include <stdbool.h>

#define RR_COUNT(array) (sizeof(array) / sizeof(*(array)))

#define RR_TRY(expression)                                                                         \
    do {                                                                                           \
        const CK_RV tried = (expression);                                                          \
        if (tried != CKR_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

struct rr_bytes {
    const void *data;
    size_t size;
};

bool rr_bytes_equal(struct rr_bytes one, struct rr_bytes other);

/* Stores an output's length, and checks that `out`, unless it is NULL, has room for it. */
CK_RV rr_offer_length(const void *out, CK_ULONG *length, size_t needed);

/*
 * Guards the tables of sessions, handles, names and session objects. fork() waits for it, so never
 * hold it while reading a file or calling libcrypto.
 */
void rr_tables_lock(void);
void rr_tables_unlock(void);

/* Our own, so that the host's providers and property query have no say. NULL if memory runs out. */
OSSL_LIB_CTX *rr_libctx(void);

#endif
