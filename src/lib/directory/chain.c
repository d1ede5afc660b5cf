// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A key's certificates, put in order and reduced to the parts that front ends show. */
#include "entry.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/key/public_type.h"

#include <openssl/err.h>
#include <openssl/x509.h>

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { KEY_INFO = REGRSA_CERTIFICATE_SERIAL + 1, PART_COUNT };

struct certificate {
    uint8_t *parts[PART_COUNT];
    int sizes[PART_COUNT];
    int64_t expiry;
};

struct regrsa_chain {
    regrsa_chain_order order;
    size_t count;
    struct certificate certificates[];
};

static bool certifies(const X509 *parsed, const regrsa_public_key *key)
{
    const EVP_PKEY *certified = X509_get0_pubkey(parsed);

    return certified && rr_public_type_of(&key->sealed)->is_same_key(certified, key);
}

static bool to_seconds(int64_t *seconds, const ASN1_TIME *date)
{
    struct tm parts;

    if (!ASN1_TIME_to_tm(date, &parts))
        return false;
    *seconds = timegm(&parts);
    return true;
}

static bool describe(struct certificate *certificate, const X509 *parsed)
{
    uint8_t **parts = certificate->parts;

    certificate->sizes[REGRSA_CERTIFICATE_WHOLE] =
        i2d_X509(parsed, &parts[REGRSA_CERTIFICATE_WHOLE]);
    certificate->sizes[REGRSA_CERTIFICATE_SUBJECT] =
        i2d_X509_NAME(X509_get_subject_name(parsed), &parts[REGRSA_CERTIFICATE_SUBJECT]);
    certificate->sizes[REGRSA_CERTIFICATE_ISSUER] =
        i2d_X509_NAME(X509_get_issuer_name(parsed), &parts[REGRSA_CERTIFICATE_ISSUER]);
    certificate->sizes[REGRSA_CERTIFICATE_SERIAL] =
        i2d_ASN1_INTEGER(X509_get0_serialNumber(parsed), &parts[REGRSA_CERTIFICATE_SERIAL]);
    certificate->sizes[KEY_INFO] = i2d_X509_PUBKEY(X509_get_X509_PUBKEY(parsed), &parts[KEY_INFO]);
    for (int part = 0; part < PART_COUNT; part++)
        if (certificate->sizes[part] <= 0)
            return false;
    return to_seconds(&certificate->expiry, X509_get0_notAfter(parsed));
}

/* ---- The order ------------------------------------------------------------------------------- */

struct sorting {
    X509 *list[REGRSA_MAX_CERTIFICATES];
    size_t count;
    size_t placed; /* how many, at the front, are in their final place */
    int64_t now;
    int64_t valid_until;
};

struct validity {
    int64_t start, end;
};

static void place(struct sorting *sorting, size_t index)
{
    X509 *chosen = sorting->list[index];

    for (; index > sorting->placed; index--)
        sorting->list[index] = sorting->list[index - 1];
    sorting->list[sorting->placed++] = chosen;
}

static void note_date(struct sorting *sorting, int64_t date)
{
    if (date > sorting->now && date < sorting->valid_until)
        sorting->valid_until = date;
}

static bool is_valid_now(struct sorting *sorting, struct validity *period, const X509 *certificate)
{
    *period = (struct validity){0};
    if (!to_seconds(&period->start, X509_get0_notBefore(certificate)) ||
        !to_seconds(&period->end, X509_get0_notAfter(certificate)))
        return false;
    note_date(sorting, period->start);
    note_date(sorting, period->end + 1);
    return period->start <= sorting->now && sorting->now <= period->end;
}

static bool has_signed(const X509 *issuer, X509 *subject)
{
    return X509_verify(subject, X509_get0_pubkey(issuer)) == 1;
}

/*
 * Which is the better of two certificates for one place: the one whose key signed `subject`, if
 * they are issuers; then the one that is valid now; then the one that expires later.
 */
static bool is_better(struct sorting *sorting, const X509 *one, const X509 *other, X509 *subject)
{
    struct validity first, second;

    if (subject && has_signed(one, subject) != has_signed(other, subject))
        return has_signed(one, subject);

    const bool is_valid = is_valid_now(sorting, &first, one);
    return is_valid != is_valid_now(sorting, &second, other) ? is_valid : first.end > second.end;
}

static bool names_issuer(const X509 *subject, const X509 *issuer)
{
    return X509_NAME_cmp(X509_get_issuer_name(subject), X509_get_subject_name(issuer)) == 0;
}

/* Places the key's own certificate, or else the issuer of the latest. False if there is none. */
static bool extend_path(struct sorting *sorting, const regrsa_public_key *key)
{
    X509 *subject = sorting->placed ? sorting->list[sorting->placed - 1] : NULL;
    size_t best = sorting->count;

    if (subject && names_issuer(subject, subject))
        return false;
    for (size_t i = sorting->placed; i < sorting->count; i++) {
        const X509 *candidate = sorting->list[i];

        if ((subject ? names_issuer(subject, candidate) : certifies(candidate, key)) &&
            (best == sorting->count || is_better(sorting, candidate, sorting->list[best], subject)))
            best = i;
    }
    if (best < sorting->count)
        place(sorting, best);
    return best < sorting->count;
}

static regrsa_chain_order sort(struct sorting *sorting, const regrsa_public_key *key)
{
    while (extend_path(sorting, key))
        continue;

    const size_t path_count = sorting->placed;
    for (size_t i = path_count; i < sorting->count; i++)
        if (!certifies(sorting->list[i], key))
            place(sorting, i);
    return (regrsa_chain_order){path_count, sorting->placed, sorting->valid_until};
}

/* ---- The chain ------------------------------------------------------------------------------- */

static regrsa_status make_chain(regrsa_chain **chain, const STACK_OF(X509) * list,
                                const regrsa_entry *entry)
{
    struct sorting sorting = {
        .count = (size_t)sk_X509_num(list), .now = time(NULL), .valid_until = INT64_MAX};
    regrsa_chain *made = calloc(1, sizeof(*made) + sorting.count * sizeof(struct certificate));

    if (!made)
        return rr_fail_memory();
    for (size_t i = 0; i < sorting.count; i++)
        sorting.list[i] = sk_X509_value(list, (int)i);
    made->order = sort(&sorting, &entry->public_half);
    made->count = sorting.count;
    for (size_t i = 0; i < sorting.count; i++) {
        if (!describe(&made->certificates[i], sorting.list[i])) {
            regrsa_chain_free(made);
            return rr_fail(REGRSA_ERR_FORMAT, "a certificate of \"%s\" is not valid X.509",
                           entry->certificates.path);
        }
    }
    *chain = made;
    return REGRSA_OK;
}

regrsa_status regrsa_chain_parse(regrsa_chain **chain, const regrsa_entry *entry)
{
    RR_KEEP_HOST_STATE;

    if (chain)
        *chain = NULL;
    if (!chain || !entry)
        return rr_fail_null();

    ERR_set_mark();
    STACK_OF(X509) *list = sk_X509_new_null();
    regrsa_status status =
        list ? rr_certificates_parse(list, &entry->certificates) : rr_fail_memory();
    if (status == REGRSA_OK)
        status = make_chain(chain, list, entry);
    sk_X509_pop_free(list, X509_free);
    ERR_pop_to_mark();
    return status;
}

void regrsa_chain_free(regrsa_chain *chain)
{
    if (!chain)
        return;
    for (size_t i = 0; i < chain->count; i++)
        for (int part = 0; part < PART_COUNT; part++)
            OPENSSL_free(chain->certificates[i].parts[part]);
    free(chain);
}

size_t regrsa_chain_count(const regrsa_chain *chain)
{
    return chain->count;
}

int regrsa_chain_matches(const regrsa_chain *chain)
{
    return chain->order.path_count > 0;
}

const regrsa_chain_order *regrsa_chain_get_order(const regrsa_chain *chain)
{
    return &chain->order;
}

static const uint8_t *get_part(const regrsa_chain *chain, size_t *length, size_t index, int part)
{
    if (index >= chain->count)
        return NULL;
    *length = (size_t)chain->certificates[index].sizes[part];
    return chain->certificates[index].parts[part];
}

const uint8_t *regrsa_chain_part(const regrsa_chain *chain, size_t *length, size_t index,
                                 regrsa_certificate_part part)
{
    return (unsigned int)part < KEY_INFO ? get_part(chain, length, index, part) : NULL;
}

const uint8_t *regrsa_chain_key_info(const regrsa_chain *chain, size_t *length, size_t index)
{
    return get_part(chain, length, index, KEY_INFO);
}

int64_t regrsa_chain_expiry(const regrsa_chain *chain, size_t index)
{
    return index < chain->count ? chain->certificates[index].expiry : 0;
}
