// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "keymgmt.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>

void rr_keymgmt_free(void *key)
{
    rr_pkey_free(key);
}

/* The reference is the decoder's key object. */
void *rr_keymgmt_load(const void *reference, size_t size)
{
    return size == sizeof(struct rr_pkey) ? rr_pkey_share((struct rr_pkey *)reference) : NULL;
}

/* Whether a selection names anything that a key of this type has. */
static bool selects_anything(const struct rr_pkey *key, int selection)
{
    return selection & OSSL_KEYMGMT_SELECT_KEYPAIR ||
           (key->type->has_curve && selection & OSSL_KEYMGMT_SELECT_DOMAIN_PARAMETERS);
}

void *rr_keymgmt_duplicate(const void *original, int selection)
{
    struct rr_pkey *key = (struct rr_pkey *)original;

    if (key->sealed && (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY))
        return rr_pkey_share(key);

    struct rr_pkey *copy = rr_pkey_new(key->provider, key->type);
    if (copy && key->public_half && selects_anything(key, selection) &&
        EVP_PKEY_up_ref(key->public_half)) {
        copy->public_half = key->public_half;
        copy->is_only_curve = key->is_only_curve || !(selection & OSSL_KEYMGMT_SELECT_KEYPAIR);
    }
    return copy;
}

int rr_keymgmt_has(const void *object, int selection)
{
    const struct rr_pkey *key = object;

    return key && (key->public_half || !selects_anything(key, selection)) &&
           (!key->is_only_curve || !(selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY)) &&
           (key->sealed || !(selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY));
}

/* The public half determines the rest. RSA's parameters are e, to OpenSSL. */
int rr_keymgmt_match(const void *one, const void *other, int selection)
{
    const EVP_PKEY *a = ((const struct rr_pkey *)one)->public_half;
    const EVP_PKEY *b = ((const struct rr_pkey *)other)->public_half;

    if (!(selection & OSSL_KEYMGMT_SELECT_KEYPAIR))
        return !a || !b || EVP_PKEY_parameters_eq(a, b) == 1;
    return a && b && EVP_PKEY_eq(a, b) == 1;
}

/* The private half was checked when it was sealed, and its tag vouches for it since. */
int rr_keymgmt_validate(const void *object, int selection, int check_type)
{
    const struct rr_pkey *key = object;

    (void)check_type;
    if (!rr_keymgmt_has(key, selection))
        return 0;
    if (!(selection & OSSL_KEYMGMT_SELECT_KEYPAIR))
        return 1;

    EVP_PKEY_CTX *check = EVP_PKEY_CTX_new_from_pkey(key->provider->libctx, key->public_half, NULL);
    const int valid = check && EVP_PKEY_public_check(check) > 0;
    EVP_PKEY_CTX_free(check);
    return valid;
}

int rr_keymgmt_get_params(void *object, OSSL_PARAM params[])
{
    const struct rr_pkey *key = object;

    return key->public_half && EVP_PKEY_get_params(key->public_half, params);
}

/* OpenSSL imports a certificate's key in order to compare it with ours. */
int rr_keymgmt_import(void *object, int selection, const OSSL_PARAM params[])
{
    struct rr_pkey *key = object;

    if (key->public_half || !selects_anything(key, selection))
        return 0;
    if ((selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) &&
        OSSL_PARAM_locate_const(params, key->type->private_param))
        return RR_RAISE(key->provider, REGRSA_ERR_UNSUPPORTED,
                        "regrsa takes no clear private key; "
                        "hint: activate \"default\", and do not prefer \"regrsa\" by a property");
    key->is_only_curve =
        key->type->has_curve && !OSSL_PARAM_locate_const(params, OSSL_PKEY_PARAM_PUB_KEY);
    return rr_pkey_set_params(key, params);
}

const char *rr_keymgmt_operation_name(const struct rr_pkey_type *type, int operation)
{
    if (operation == OSSL_OP_SIGNATURE)
        return type->signature;
    return operation == OSSL_OP_ASYM_CIPHER || operation == OSSL_OP_KEM ? type->cipher : NULL;
}
