// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "key_set.h"

#include <openssl/x509.h>

static bool add(struct rr_key_set *set, EVP_PKEY *key, X509 *certificate)
{
    const bool is_key = key != NULL;

    if (is_key && set->count < RR_KEY_SET_CAPACITY) {
        set->members[set->count].key = key;
        set->members[set->count++].certificate = certificate;
        return true;
    }
    set->has_overflowed |= is_key;
    EVP_PKEY_free(key);
    X509_free(certificate);
    return is_key;
}

bool rr_key_set_add(struct rr_key_set *set, EVP_PKEY *key)
{
    return add(set, key, NULL);
}

bool rr_key_set_add_certificate(struct rr_key_set *set, X509 *certificate)
{
    return add(set, certificate ? X509_get_pubkey(certificate) : NULL, certificate);
}

static bool is_issuer(const struct rr_key_set *set, size_t index)
{
    const X509 *issuer = set->members[index].certificate;
    EVP_PKEY *key = set->members[index].key;

    for (size_t i = 0; issuer && i < set->count; i++) {
        X509 *issued = set->members[i].certificate;

        if (issued && EVP_PKEY_eq(set->members[i].key, key) != 1 &&
            X509_NAME_cmp(X509_get_issuer_name(issued), X509_get_subject_name(issuer)) == 0 &&
            X509_verify(issued, key) == 1)
            return true;
    }
    return false;
}

EVP_PKEY *rr_key_set_choose(const struct rr_key_set *set)
{
    EVP_PKEY *chosen = NULL;

    for (size_t i = 0; i < set->count && !set->has_overflowed; i++) {
        if (is_issuer(set, i))
            continue;
        if (chosen && EVP_PKEY_eq(chosen, set->members[i].key) != 1)
            return NULL;
        chosen = set->members[i].key;
    }
    return chosen && EVP_PKEY_up_ref(chosen) ? chosen : NULL;
}

void rr_key_set_free(struct rr_key_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        EVP_PKEY_free(set->members[i].key);
        X509_free(set->members[i].certificate);
    }
}
