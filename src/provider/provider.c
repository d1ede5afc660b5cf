// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The provider's entry point, and the list of what it offers. */
#include "provider.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/params.h>
#include <string.h>

#define RSA_NAMES "RSA:rsaEncryption:1.2.840.113549.1.1.1"
#define RSA_PSS_NAMES "RSA-PSS:RSASSA-PSS:1.2.840.113549.1.1.10"
#define EC_NAMES "EC:id-ecPublicKey:1.2.840.10045.2.1"
#define ED25519_NAMES "ED25519:1.3.101.112"
#define SEALED_INPUT RR_OURS ",input=der,structure=" RR_SEALED_STRUCTURE

static const OSSL_ALGORITHM decoders[] = {
    {"DER", RR_OURS ",input=pem", rr_armour_decoder_functions, "regrsa sealed key armour"},
    {RSA_NAMES, SEALED_INPUT, rr_key_decoder_functions, "regrsa sealed RSA key"},
    {RSA_PSS_NAMES, SEALED_INPUT, rr_key_decoder_functions, "regrsa sealed RSA-PSS key"},
    {EC_NAMES, SEALED_INPUT, rr_key_decoder_functions, "regrsa sealed EC key"},
    {ED25519_NAMES, SEALED_INPUT, rr_key_decoder_functions, "regrsa sealed Ed25519 key"},
    {0},
};

static const OSSL_ALGORITHM key_managers[] = {
    {RSA_NAMES, RR_OURS, rr_rsa_keymgmt_functions, "regrsa sealed RSA key"},
    {RSA_PSS_NAMES, RR_OURS, rr_rsa_pss_keymgmt_functions, "regrsa sealed RSA-PSS key"},
    {EC_NAMES, RR_OUR_CURVES, rr_ec_keymgmt_functions, "regrsa sealed EC key"},
    {ED25519_NAMES, RR_OUR_CURVES, rr_ed25519_keymgmt_functions, "regrsa sealed Ed25519 key"},
    {0},
};

static const OSSL_ALGORITHM ciphers[] = {
    {RR_OPERATION_NAME, RR_OURS, rr_cipher_functions, "RSA decryption with a sealed key"},
    {0},
};

static const OSSL_ALGORITHM kems[] = {
    {RR_OPERATION_NAME, RR_OURS, rr_kem_functions, "RSA decapsulation with a sealed key"},
    {0},
};

static const OSSL_ALGORITHM *query_operation(void *context, int operation, int *no_store)
{
    struct rr_provider *provider = context;

    *no_store = 0;
    switch (operation) {
    case OSSL_OP_DECODER:
        return decoders;
    case OSSL_OP_KEYMGMT:
        *no_store = !rr_precedence_keep(&provider->precedence);
        return *no_store ? NULL : key_managers;
    case OSSL_OP_SIGNATURE:
        return rr_signatures(provider);
    case OSSL_OP_ASYM_CIPHER:
        return ciphers;
    case OSSL_OP_KEM:
        return kems;
    default:
        return NULL;
    }
}

static const OSSL_PARAM *gettable_params(void *provider)
{
    static const OSSL_PARAM gettable[] = {
        OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_NAME, NULL, 0),
        OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_VERSION, NULL, 0),
        OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_BUILDINFO, NULL, 0),
        OSSL_PARAM_int(OSSL_PROV_PARAM_STATUS, NULL),
        OSSL_PARAM_END,
    };

    (void)provider;
    return gettable;
}

static bool answer(OSSL_PARAM params[], const char *name, const char *text)
{
    OSSL_PARAM *param = OSSL_PARAM_locate(params, name);

    return !param || !text || OSSL_PARAM_set_utf8_ptr(param, text);
}

/* Also repeats the settings from openssl.cnf, which "regrsa doctor" asks for. */
static int get_params(void *context, OSSL_PARAM params[])
{
    const struct rr_provider *provider = context;
    OSSL_PARAM *status = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_STATUS);

    for (size_t i = 0; regrsa_setting_at(i); i++)
        if (!answer(params, regrsa_setting_at(i)->name, provider->configured[i]))
            return 0;
    return answer(params, OSSL_PROV_PARAM_NAME, "regrsa") &&
           answer(params, OSSL_PROV_PARAM_VERSION, regrsa_version()) &&
           answer(params, OSSL_PROV_PARAM_BUILDINFO, "built with " OPENSSL_VERSION_TEXT) &&
           (!status || OSSL_PARAM_set_int(status, 1));
}

static void teardown(void *context)
{
    struct rr_provider *provider = context;

    regrsa_vault_close(provider->vault);
    OSSL_LIB_CTX_free(provider->libctx);
    OPENSSL_free(provider);
}

/* Every libcrypto since 3.0 offers all the functions that we look for. */
static const OSSL_DISPATCH *find(const OSSL_DISPATCH *functions, int id)
{
    while (functions->function_id != 0 && functions->function_id != id)
        functions++;
    return functions;
}

static void bind_core(struct rr_provider *provider, const OSSL_DISPATCH *in)
{
    provider->new_error = OSSL_FUNC_core_new_error(find(in, OSSL_FUNC_CORE_NEW_ERROR));
    provider->set_error_debug =
        OSSL_FUNC_core_set_error_debug(find(in, OSSL_FUNC_CORE_SET_ERROR_DEBUG));
    provider->vset_error = OSSL_FUNC_core_vset_error(find(in, OSSL_FUNC_CORE_VSET_ERROR));
    provider->set_error_mark =
        OSSL_FUNC_core_set_error_mark(find(in, OSSL_FUNC_CORE_SET_ERROR_MARK));
    provider->clear_last_error_mark =
        OSSL_FUNC_core_clear_last_error_mark(find(in, OSSL_FUNC_CORE_CLEAR_LAST_ERROR_MARK));
    provider->pop_error_to_mark =
        OSSL_FUNC_core_pop_error_to_mark(find(in, OSSL_FUNC_CORE_POP_ERROR_TO_MARK));
    provider->bio_gets = OSSL_FUNC_BIO_gets(find(in, OSSL_FUNC_BIO_GETS));
    provider->bio_read = OSSL_FUNC_BIO_read_ex(find(in, OSSL_FUNC_BIO_READ_EX));
    rr_precedence_start(&provider->precedence, provider->core,
                        OSSL_FUNC_core_get_libctx(find(in, OSSL_FUNC_CORE_GET_LIBCTX)));
}

/* Reads our section of openssl.cnf, and the version of the OpenSSL that loads us. */
static bool ask_core(struct rr_provider *provider, const OSSL_DISPATCH *in)
{
    char *version = NULL;
    OSSL_PARAM request[REGRSA_MAX_SETTINGS + 2] = {
        OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_CORE_VERSION, &version, 0)};

    for (size_t i = 0; regrsa_setting_at(i); i++)
        request[i + 1] = OSSL_PARAM_construct_utf8_ptr(regrsa_setting_at(i)->name,
                                                       (char **)&provider->configured[i], 0);
    if (!OSSL_FUNC_core_get_params(find(in, OSSL_FUNC_CORE_GET_PARAMS))(provider->core, request))
        return false;
    provider->has_named_signatures = version && strverscmp(version, "3.4") >= 0;
    return true;
}

/*
 * Every program that reads openssl.cnf runs this, so it neither touches the vault nor judges the
 * settings: whatever is wrong with them must not affect programs that use no sealed key.
 */
REGRSA_API int OSSL_provider_init(const OSSL_CORE_HANDLE *handle, const OSSL_DISPATCH *in,
                                  const OSSL_DISPATCH **out, void **provctx)
{
    static const OSSL_DISPATCH functions[] = {
        RR_DISPATCH(PROVIDER_QUERY_OPERATION, query_operation),
        RR_DISPATCH(PROVIDER_GETTABLE_PARAMS, gettable_params),
        RR_DISPATCH(PROVIDER_GET_PARAMS, get_params),
        RR_DISPATCH(PROVIDER_GET_REASON_STRINGS, rr_reason_strings),
        RR_DISPATCH(PROVIDER_TEARDOWN, teardown),
        {0},
    };
    struct rr_provider *provider = OPENSSL_zalloc(sizeof(*provider));

    if (!provider)
        return 0;
    provider->core = handle;
    bind_core(provider, in);
    provider->libctx = OSSL_LIB_CTX_new_child(handle, in);
    if (!provider->libctx || !ask_core(provider, in)) {
        teardown(provider);
        return 0;
    }
    *out = functions;
    *provctx = provider;
    return 1;
}
