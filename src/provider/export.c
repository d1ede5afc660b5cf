// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "export.h"

#include <openssl/evp.h>
#include <openssl/params.h>

/* The callback that this thread's latest export was given. */
static _Thread_local OSSL_CALLBACK *latest_receiver;

/*
 * Whether OpenSSL is moving the key to another provider, to use that one's algorithm. Only the
 * callback tells this from an export that the program asked for. Comparing keys of two providers
 * moves one of them in the same way, so that shows which callback it is.
 */
static bool is_move(const struct rr_pkey *key, OSSL_CALLBACK *callback)
{
    const struct rr_provider *provider = key->provider;
    OSSL_PARAM *params = NULL;
    EVP_PKEY *ours = NULL;

    provider->set_error_mark(provider->core);
    EVP_PKEY_CTX *maker =
        EVP_PKEY_CTX_new_from_name(provider->libctx, key->type->name, key->type->ours);
    const bool compared = maker && EVP_PKEY_fromdata_init(maker) > 0 &&
                          EVP_PKEY_todata(key->public_half, EVP_PKEY_PUBLIC_KEY, &params) > 0 &&
                          EVP_PKEY_fromdata(maker, &ours, EVP_PKEY_PUBLIC_KEY, params) > 0 &&
                          EVP_PKEY_eq(ours, key->public_half) == 1;
    EVP_PKEY_free(ours);
    OSSL_PARAM_free(params);
    EVP_PKEY_CTX_free(maker);
    provider->pop_error_to_mark(provider->core);
    return compared && latest_receiver == callback;
}

static int refuse_private_half(const struct rr_pkey *key, OSSL_CALLBACK *callback)
{
    if (is_move(key, callback))
        return RR_RAISE(key->provider, REGRSA_ERR_KEY_USAGE,
                        "the algorithm is another provider's, which cannot use a sealed key; "
                        "hint: %s",
                        key->type->cipher ? "fetch it with the property query \"" RR_OURS "\""
                                          : "sign with EVP_DigestSign(), which names no algorithm");
    return RR_RAISE(key->provider, REGRSA_ERR_KEY_USAGE,
                    "a sealed key's private half cannot be exported through OpenSSL; "
                    "hint: \"regrsa export\" does that, given the passphrase");
}

/*
 * EVP_PKEY_parameters_eq() moves a key's domain parameters alone. OpenSSL's own RSA manager
 * compares e there, yet neither gives nor takes e under that selection, so no public interface lets
 * the comparison succeed across providers. We therefore widen the move to the public key, in the
 * callback's argument. That structure is private to libcrypto, so we touch it only in the major
 * versions that we have checked, and only if it holds what we expect.
 */
static bool widen_move(const struct rr_pkey *key, OSSL_CALLBACK *callback, void *argument)
{
    enum { LAST_CHECKED_VERSION = 4 };
    struct {
        const EVP_KEYMGMT *destination;
        const void *existing_key;
        int selection;
    } *move = argument;

    if (OPENSSL_version_major() > LAST_CHECKED_VERSION || !is_move(key, callback) ||
        move->existing_key || move->selection != OSSL_KEYMGMT_SELECT_DOMAIN_PARAMETERS)
        return false;
    move->selection |= OSSL_KEYMGMT_SELECT_PUBLIC_KEY;
    return true;
}

int rr_pkey_export(void *keydata, int selection, OSSL_CALLBACK *param_cb, void *cbarg)
{
    const struct rr_pkey *key = keydata;

    latest_receiver = param_cb;
    if (!key->public_half)
        return 0;
    /* Given only the public half when it asked for more, OpenSSL would take them for the whole key.
     */
    if (key->sealed && (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY))
        return refuse_private_half(key, param_cb);
    if (key->is_only_curve)
        selection &= OSSL_KEYMGMT_SELECT_ALL_PARAMETERS;
    if (key->type->has_curve)
        return EVP_PKEY_export(key->public_half, selection, param_cb, cbarg);
    if (selection == OSSL_KEYMGMT_SELECT_DOMAIN_PARAMETERS && widen_move(key, param_cb, cbarg))
        selection |= OSSL_KEYMGMT_SELECT_PUBLIC_KEY;
    /* OpenSSL's text encoder would make an empty RSA key of that, and crash on it. */
    if (!(selection & OSSL_KEYMGMT_SELECT_KEYPAIR))
        return RR_RAISE(key->provider, REGRSA_ERR_UNSUPPORTED,
                        "a sealed key gives its parameters only with its public half");
    return EVP_PKEY_export(key->public_half, selection, param_cb, cbarg);
}
