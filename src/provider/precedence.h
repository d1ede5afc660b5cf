/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Keeps our key managers from taking the place of the application's usual ones.
 *
 * They must have the usual names, such as "EC", or no program would take a sealed key for one. To
 * begin an operation, OpenSSL fetches the key's manager from the key's provider, and caches it
 * under that name and the operation's property query. A later fetch from *any* provider takes the
 * oldest such entry, so a program would get ours when it generates or imports an ordinary key.
 * The cure is that the usual manager comes first, both in OpenSSL's list and in its cache.
 */
#ifndef RR_PROVIDER_PRECEDENCE_H
#define RR_PROVIDER_PRECEDENCE_H

#include <openssl/core_dispatch.h>
#include <stdatomic.h>
#include <stdbool.h>

/*
 * Every TLS handshake generates an EC key, so no preference for our provider, such as the query
 * "?provider=regrsa", may choose our managers for the curves. They have this property instead.
 */
#define RR_OUR_CURVES "regrsa.keys=sealed"
#define RR_OTHERS_CURVES "regrsa.keys!=sealed"

enum rr_managers { RR_RSA_MANAGERS, RR_CURVE_MANAGERS, RR_MANAGER_GROUPS };

struct rr_precedence {
    OSSL_LIB_CTX *application;
    bool can_fetch;          /* the application's libcrypto is the one that we call */
    atomic_bool is_at_stake; /* a key of ours has been made */
    atomic_bool
        is_chosen[RR_MANAGER_GROUPS]; /* the application's configuration or query prefers ours */
};

void rr_precedence_start(struct rr_precedence *precedence, const OSSL_CORE_HANDLE *core,
                         OSSL_FUNC_core_get_libctx_fn *get_libctx);

/*
 * Call when OpenSSL asks for our key managers, as it does just before it lists or caches one.
 * Returns whether to offer them this time.
 */
bool rr_precedence_keep(struct rr_precedence *precedence);

/* That covers the empty query. We learn of another only afterwards, and then call this. */
void rr_precedence_restore(struct rr_precedence *precedence, enum rr_managers group,
                           const char *query);

#endif
