/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the provider's operations share: their context, and the way they report errors. */
#ifndef RR_PROVIDER_H
#define RR_PROVIDER_H

#include <openssl/core.h>
#include <openssl/core_dispatch.h>
#include <regrsa.h>
#include <stdbool.h>

/*
 * The name of our signature and cipher. Only our key managers ask for it, so an ordinary key never
 * meets these operations, and a sealed key is never offered to another provider's.
 */
#define RR_OPERATION_NAME "REGRSA"

/* The name under which one of our decoders hands a sealed key to the other. */
#define RR_SEALED_STRUCTURE "regrsa"

/* An entry of a dispatch table. */
#define RR_DISPATCH(id, function)                                                                  \
    {                                                                                              \
        OSSL_FUNC_##id, (void (*)(void))(function)                                                 \
    }

enum { RR_SETTING_COUNT = 4 };

struct rr_setting {
    const char *name; /* in the provider's section of openssl.cnf */
    regrsa_setting id;
};

extern const struct rr_setting rr_settings[RR_SETTING_COUNT];

/* One for each library context that loads the provider. */
struct rr_provider {
    const OSSL_CORE_HANDLE *core;
    OSSL_LIB_CTX *libctx;                     /* mirrors the application's providers */
    const char *configured[RR_SETTING_COUNT]; /* NULL where openssl.cnf is silent */
    struct rr_shared_vault *vault;            /* NULL until a key needs it */

    OSSL_FUNC_core_new_error_fn *new_error;
    OSSL_FUNC_core_set_error_debug_fn *set_error_debug;
    OSSL_FUNC_core_vset_error_fn *vset_error;
    OSSL_FUNC_core_set_error_mark_fn *set_error_mark;
    OSSL_FUNC_core_clear_last_error_mark_fn *clear_last_error_mark;
    OSSL_FUNC_core_pop_error_to_mark_fn *pop_error_to_mark;
    OSSL_FUNC_BIO_gets_fn *bio_gets;
};

extern const OSSL_DISPATCH rr_armour_decoder_functions[];
extern const OSSL_DISPATCH rr_key_decoder_functions[];
extern const OSSL_DISPATCH rr_rsa_keymgmt_functions[];
extern const OSSL_DISPATCH rr_rsa_pss_keymgmt_functions[];
extern const OSSL_DISPATCH rr_signature_functions[];
extern const OSSL_DISPATCH rr_cipher_functions[];

/* The reason codes are libregrsa's statuses. */
const OSSL_ITEM *rr_reason_strings(void *provider);

/* Puts an error on OpenSSL's queue. Returns 0, OpenSSL's failure. */
#define RR_RAISE(provider, reason, ...)                                                            \
    rr_raise_at(provider, __FILE__, __LINE__, __func__, reason, __VA_ARGS__)
__attribute__((format(printf, 6, 7))) int rr_raise_at(const struct rr_provider *provider,
                                                      const char *file, int line,
                                                      const char *function, regrsa_status reason,
                                                      const char *format, ...);

/* Returns 1 for REGRSA_OK. Otherwise raises libregrsa's cause and remedy, and returns 0. */
#define RR_CHECK(provider, status) rr_check_at(provider, __FILE__, __LINE__, __func__, status)
int rr_check_at(const struct rr_provider *provider, const char *file, int line,
                const char *function, regrsa_status status);

#endif
