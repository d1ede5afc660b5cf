/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Key management: sealed keys are loaded, compared and described, but never made or exported. */
#ifndef RR_PROVIDER_KEYMGMT_H
#define RR_PROVIDER_KEYMGMT_H

#include "export.h"

#include <openssl/core_names.h>
#include <openssl/params.h>

OSSL_FUNC_keymgmt_free_fn rr_keymgmt_free;
OSSL_FUNC_keymgmt_load_fn rr_keymgmt_load;
OSSL_FUNC_keymgmt_dup_fn rr_keymgmt_duplicate;
OSSL_FUNC_keymgmt_has_fn rr_keymgmt_has;
OSSL_FUNC_keymgmt_match_fn rr_keymgmt_match;
OSSL_FUNC_keymgmt_validate_fn rr_keymgmt_validate;
OSSL_FUNC_keymgmt_get_params_fn rr_keymgmt_get_params;
OSSL_FUNC_keymgmt_import_fn rr_keymgmt_import;

const char *rr_keymgmt_operation_name(const struct rr_pkey_type *type, int operation);

/*
 * Defines rr_ID_keymgmt_functions for rr_pkey_ID, given the OSSL_PARAMs of its public half. OpenSSL
 * does not tell a function which manager it serves, so each has some of its own.
 */
#define RR_DEFINE_KEYMGMT(id, ...)                                                                 \
    static void *id##_new(void *provider)                                                          \
    {                                                                                              \
        return rr_pkey_new(provider, &rr_pkey_##id);                                               \
    }                                                                                              \
    static const char *id##_operation_name(int operation)                                          \
    {                                                                                              \
        return rr_keymgmt_operation_name(&rr_pkey_##id, operation);                                \
    }                                                                                              \
    static const OSSL_PARAM *id##_gettable(void *provider)                                         \
    {                                                                                              \
        static const OSSL_PARAM gettable[] = {                                                     \
            OSSL_PARAM_int(OSSL_PKEY_PARAM_BITS, NULL),                                            \
            OSSL_PARAM_int(OSSL_PKEY_PARAM_SECURITY_BITS, NULL),                                   \
            OSSL_PARAM_int(OSSL_PKEY_PARAM_MAX_SIZE, NULL),                                        \
            OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_DEFAULT_DIGEST, NULL, 0),                       \
            __VA_ARGS__,                                                                           \
            OSSL_PARAM_END};                                                                       \
        (void)provider;                                                                            \
        return gettable;                                                                           \
    }                                                                                              \
    static const OSSL_PARAM *id##_transferable(int selection)                                      \
    {                                                                                              \
        static const OSSL_PARAM transferable[] = {__VA_ARGS__, OSSL_PARAM_END};                    \
        return selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY ? transferable : NULL;                   \
    }                                                                                              \
    const OSSL_DISPATCH rr_##id##_keymgmt_functions[] = {                                          \
        RR_DISPATCH(KEYMGMT_NEW, id##_new),                                                        \
        RR_DISPATCH(KEYMGMT_FREE, rr_keymgmt_free),                                                \
        RR_DISPATCH(KEYMGMT_LOAD, rr_keymgmt_load),                                                \
        RR_DISPATCH(KEYMGMT_DUP, rr_keymgmt_duplicate),                                            \
        RR_DISPATCH(KEYMGMT_HAS, rr_keymgmt_has),                                                  \
        RR_DISPATCH(KEYMGMT_MATCH, rr_keymgmt_match),                                              \
        RR_DISPATCH(KEYMGMT_VALIDATE, rr_keymgmt_validate),                                        \
        RR_DISPATCH(KEYMGMT_GET_PARAMS, rr_keymgmt_get_params),                                    \
        RR_DISPATCH(KEYMGMT_GETTABLE_PARAMS, id##_gettable),                                       \
        RR_DISPATCH(KEYMGMT_IMPORT, rr_keymgmt_import),                                            \
        RR_DISPATCH(KEYMGMT_IMPORT_TYPES, id##_transferable),                                      \
        RR_DISPATCH(KEYMGMT_EXPORT, rr_pkey_export),                                               \
        RR_DISPATCH(KEYMGMT_EXPORT_TYPES, id##_transferable),                                      \
        RR_DISPATCH(KEYMGMT_QUERY_OPERATION_NAME, id##_operation_name),                            \
        {0},                                                                                       \
    }

#endif
