// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "precedence.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>

#include <dlfcn.h>
#include <string.h>

/* Each of our own fetches asks for our key managers again. */
static _Thread_local enum { NOT_FETCHING, FETCHING, FETCHING_OTHERS } state;

static const void *object_of(void (*function)(void))
{
    Dl_info found;

    return dladdr((const void *)function, &found) ? found.dli_fbase : NULL;
}

void rr_precedence_start(struct rr_precedence *precedence, const OSSL_CORE_HANDLE *core,
                         OSSL_FUNC_core_get_libctx_fn *get_libctx)
{
    precedence->application = (OSSL_LIB_CTX *)get_libctx(core);
    precedence->can_fetch =
        object_of((void (*)(void))get_libctx) == object_of((void (*)(void))EVP_KEYMGMT_fetch);
}

/* Fetches the key managers as the application would, and says whether either is ours. */
static bool fetch_gives_ours(const struct rr_precedence *precedence, enum rr_managers group,
                             const char *query)
{
    static const char *const names[RR_MANAGER_GROUPS][2] = {
        [RR_RSA_MANAGERS] = {"RSA", "RSA-PSS"},
        [RR_CURVE_MANAGERS] = {"EC", "ED25519"},
    };
    bool ours = false;

    state = FETCHING;
    ERR_set_mark();
    for (size_t i = 0; i < sizeof(*names) / sizeof(**names); i++) {
        EVP_KEYMGMT *manager = EVP_KEYMGMT_fetch(precedence->application, names[group][i], query);
        const char *description = manager ? EVP_KEYMGMT_get0_description(manager) : NULL;

        ours |= description && strstr(description, "regrsa");
        EVP_KEYMGMT_free(manager);
    }
    ERR_pop_to_mark();
    state = NOT_FETCHING;
    return ours;
}

/* Of equals OpenSSL takes the first that it has listed, which would be ours if we were loaded
 * first. */
static void list_others_first(const struct rr_precedence *precedence)
{
    state = FETCHING_OTHERS;
    ERR_set_mark();
    EVP_KEYMGMT_free(EVP_KEYMGMT_fetch(precedence->application, "EC", RR_OTHERS_CURVES));
    ERR_pop_to_mark();
    state = NOT_FETCHING;
}

bool rr_precedence_keep(struct rr_precedence *precedence)
{
    if (!precedence->can_fetch || state != NOT_FETCHING)
        return state != FETCHING_OTHERS;
    list_others_first(precedence);
    for (enum rr_managers group = 0; precedence->is_at_stake && group < RR_MANAGER_GROUPS; group++)
        fetch_gives_ours(precedence, group, NULL);
    return true;
}

void rr_precedence_restore(struct rr_precedence *precedence, enum rr_managers group,
                           const char *query)
{
    if (!query || !*query || !precedence->can_fetch || precedence->is_chosen[group] ||
        (group == RR_RSA_MANAGERS && strstr(query, "=regrsa")) ||
        !fetch_gives_ours(precedence, group, query))
        return;

    /* Activating a provider empties the cache, and this one offers nothing. */
    OSSL_PROVIDER *null = OSSL_PROVIDER_try_load(precedence->application, "null", 1);
    if (null)
        OSSL_PROVIDER_unload(null);
    if (fetch_gives_ours(precedence, group, query))
        precedence->is_chosen[group] = true;
}
