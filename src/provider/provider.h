/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the provider's operations share: their context, and the way they report errors. */
#ifndef RR_PROVIDER_H
#define RR_PROVIDER_H

#include "precedence.h"

#include <openssl/core.h>
#include <openssl/core_dispatch.h>
#include <regrsa.h>
#include <stdbool.h>

/*
 * The names of our operations, first RSA's. Only our key managers ask for them, so an ordinary key
 * never meets these operations, and a sealed key is never offered to another provider's.
 */
#define RR_OPERATION_NAME "REGRSA"
#define RR_ECDSA_NAME "REGRSA-ECDSA"
#define RR_ED25519_NAME "REGRSA-ED25519"

#define RR_OURS "provider=regrsa"

/* The name under which one of our decoders hands a sealed key to the other. */
#define RR_SEALED_STRUCTURE "regrsa"

/* An entry of a dispatch table. */
#define RR_DISPATCH(id, function)                                                                  \
    {                                                                                              \
        OSSL_FUNC_##id, (void (*)(void))(function)                                                 \
    }

/* One for each library context that loads the provider. */
struct rr_provider {
    const OSSL_CORE_HANDLE *core;
    OSSL_LIB_CTX *libctx; /* mirrors the application's providers */
    /* In the order of regrsa_setting_at(); NULL where openssl.cnf is silent. */
    const char *configured[REGRSA_MAX_SETTINGS];
    regrsa_vault *_Atomic vault; /* NULL until a key needs it */
    bool has_named_signatures;   /* the application's OpenSSL is 3.4 or later */
    struct rr_precedence precedence;

    OSSL_FUNC_core_new_error_fn *new_error;
    OSSL_FUNC_core_set_error_debug_fn *set_error_debug;
    OSSL_FUNC_core_vset_error_fn *vset_error;
    OSSL_FUNC_core_set_error_mark_fn *set_error_mark;
    OSSL_FUNC_core_clear_last_error_mark_fn *clear_last_error_mark;
    OSSL_FUNC_core_pop_error_to_mark_fn *pop_error_to_mark;
    OSSL_FUNC_BIO_gets_fn *bio_gets;
    OSSL_FUNC_BIO_read_ex_fn *bio_read;
};

extern const OSSL_DISPATCH rr_armour_decoder_functions[];
extern const OSSL_DISPATCH rr_key_decoder_functions[];
extern const OSSL_DISPATCH rr_rsa_keymgmt_functions[];
extern const OSSL_DISPATCH rr_rsa_pss_keymgmt_functions[];
extern const OSSL_DISPATCH rr_ec_keymgmt_functions[];
extern const OSSL_DISPATCH rr_ed25519_keymgmt_functions[];
extern const OSSL_DISPATCH rr_rsa_signature_functions[];
extern const OSSL_DISPATCH rr_ecdsa_functions[];
extern const OSSL_DISPATCH rr_ed25519_functions[];
extern const OSSL_DISPATCH rr_cipher_functions[];
extern const OSSL_DISPATCH rr_kem_functions[];

/* A signature for each algorithm, and those such as "RSA-SHA256" if OpenSSL knows of that kind. */
const OSSL_ALGORITHM *rr_signatures(const struct rr_provider *provider);

/* The reason codes are libregrsa's statuses. */
const OSSL_ITEM *rr_reason_strings(void *provider);

/* Puts an error on OpenSSL's queue. Returns 0, OpenSSL's failure. */
#define RR_RAISE(provider, reason, ...)                                                            \
    rr_raise_at(provider, __FILE__, __LINE__, __func__, reason, __VA_ARGS__)
__attribute__((format(printf, 6, 7))) int rr_raise_at(const struct rr_provider *provider,
                                                      const char *file, int line,
                                                      const char *function, regrsa_status reason,
                                                      const char *format, ...);

/* The remedy for libregrsa's latest failure, or "". */
const char *rr_hint(regrsa_status status);

/* Returns 1 for REGRSA_OK. Otherwise raises libregrsa's cause and remedy, and returns 0. */
#define RR_CHECK(provider, status) rr_check_at(provider, __FILE__, __LINE__, __func__, status)
int rr_check_at(const struct rr_provider *provider, const char *file, int line,
                const char *function, regrsa_status status);

#endif
