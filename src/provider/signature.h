/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What RSA and ECDSA share: signatures of a digest, or of a message that we hash. */
#ifndef RR_PROVIDER_SIGNATURE_H
#define RR_PROVIDER_SIGNATURE_H

#include "operation.h"

struct rr_signature {
    struct rr_operation operation;
    const struct rr_signer *signer;
    EVP_MD_CTX *message; /* NULL when the caller brings the digest */
    bool signing;
    bool salt_follows_digest; /* RSA's "auto-digestmax" was asked for */
};

/* What differs between the algorithms. */
struct rr_signer {
    /* Passes the parameters on to the twin. */
    bool (*set_params)(struct rr_signature *signature, const OSSL_PARAM params[]);
    /* Brings the twin up to date before it is read. May be NULL. */
    bool (*settle)(const struct rr_signature *signature);
    bool (*sign)(const struct rr_signature *signature, uint8_t *out, size_t *out_len,
                 size_t capacity, const uint8_t *digest, size_t digest_len);
};

void *rr_signature_new(struct rr_provider *provider, const struct rr_signer *signer);

OSSL_FUNC_signature_set_ctx_params_fn rr_signature_set_params;
OSSL_FUNC_signature_freectx_fn rr_signature_free;
OSSL_FUNC_signature_dupctx_fn rr_signature_duplicate;
OSSL_FUNC_signature_get_ctx_params_fn rr_signature_get_params;
OSSL_FUNC_signature_sign_init_fn rr_signature_sign_init;
OSSL_FUNC_signature_sign_fn rr_signature_sign;
OSSL_FUNC_signature_verify_init_fn rr_signature_verify_init;
OSSL_FUNC_signature_verify_fn rr_signature_verify;
OSSL_FUNC_signature_verify_recover_init_fn rr_signature_verify_recover_init;
OSSL_FUNC_signature_verify_recover_fn rr_signature_verify_recover;
OSSL_FUNC_signature_digest_sign_init_fn rr_signature_digest_sign_init;
OSSL_FUNC_signature_digest_verify_init_fn rr_signature_digest_verify_init;
OSSL_FUNC_signature_digest_sign_update_fn rr_signature_digest_update;
OSSL_FUNC_signature_digest_sign_final_fn rr_signature_digest_sign_final;
OSSL_FUNC_signature_digest_verify_final_fn rr_signature_digest_verify_final;

#define RR_SIGNATURE_FUNCTIONS                                                                     \
    RR_DISPATCH(SIGNATURE_FREECTX, rr_signature_free),                                             \
        RR_DISPATCH(SIGNATURE_DUPCTX, rr_signature_duplicate),                                     \
        RR_DISPATCH(SIGNATURE_SET_CTX_PARAMS, rr_signature_set_params),                            \
        RR_DISPATCH(SIGNATURE_GET_CTX_PARAMS, rr_signature_get_params),                            \
        RR_DISPATCH(SIGNATURE_SIGN_INIT, rr_signature_sign_init),                                  \
        RR_DISPATCH(SIGNATURE_SIGN, rr_signature_sign),                                            \
        RR_DISPATCH(SIGNATURE_VERIFY_INIT, rr_signature_verify_init),                              \
        RR_DISPATCH(SIGNATURE_VERIFY, rr_signature_verify),                                        \
        RR_DISPATCH(SIGNATURE_DIGEST_SIGN_INIT, rr_signature_digest_sign_init),                    \
        RR_DISPATCH(SIGNATURE_DIGEST_SIGN_UPDATE, rr_signature_digest_update),                     \
        RR_DISPATCH(SIGNATURE_DIGEST_SIGN_FINAL, rr_signature_digest_sign_final),                  \
        RR_DISPATCH(SIGNATURE_DIGEST_VERIFY_INIT, rr_signature_digest_verify_init),                \
        RR_DISPATCH(SIGNATURE_DIGEST_VERIFY_UPDATE, rr_signature_digest_update),                   \
        RR_DISPATCH(SIGNATURE_DIGEST_VERIFY_FINAL, rr_signature_digest_verify_final)

#endif
