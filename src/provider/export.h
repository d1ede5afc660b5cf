/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Hands a key's public half to OpenSSL, and explains why the private half stays. */
#ifndef RR_PROVIDER_EXPORT_H
#define RR_PROVIDER_EXPORT_H

#include "key.h"

OSSL_FUNC_keymgmt_export_fn rr_pkey_export;

#endif
