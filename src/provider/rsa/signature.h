/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* RSA's general signature, on which those with a fixed hash are built. */
#ifndef RR_PROVIDER_RSA_SIGNATURE_H
#define RR_PROVIDER_RSA_SIGNATURE_H

#include "provider/signature.h"

OSSL_FUNC_signature_newctx_fn rr_rsa_signature_new;
OSSL_FUNC_signature_gettable_ctx_params_fn rr_rsa_signature_gettable_params;

#endif
