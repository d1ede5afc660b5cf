// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A key's certificates, reduced to the parts that front ends show. */
#include "entry.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/x509.h>

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PART_COUNT = REGRSA_CERTIFICATE_SERIAL + 1 };

struct certificate {
    uint8_t *parts[PART_COUNT];
    int sizes[PART_COUNT];
    int64_t expiry;
};

struct regrsa_chain {
    struct certificate *certificates;
    size_t count;
    bool matches;
};

static bool has_number(const EVP_PKEY *key, const char *name, const uint8_t *bytes, size_t size)
{
    uint8_t theirs[REGRSA_MAX_KEY_SIZE];
    BIGNUM *number = NULL;
    const bool same = key && EVP_PKEY_get_bn_param(key, name, &number) &&
                      BN_bn2binpad(number, theirs, (int)size) > 0 && !memcmp(theirs, bytes, size);

    BN_free(number);
    return same;
}

static bool certifies(const X509 *parsed, const regrsa_public_key *key)
{
    size_t n_size;
    size_t e_size;
    const uint8_t *n = regrsa_public_key_modulus(key, &n_size);
    const uint8_t *e = regrsa_public_key_exponent(key, &e_size);

    return has_number(X509_get0_pubkey(parsed), OSSL_PKEY_PARAM_RSA_N, n, n_size) &&
           has_number(X509_get0_pubkey(parsed), OSSL_PKEY_PARAM_RSA_E, e, e_size);
}

static bool describe(struct certificate *certificate, const X509 *parsed)
{
    uint8_t **parts = certificate->parts;
    struct tm expiry;

    certificate->sizes[REGRSA_CERTIFICATE_WHOLE] =
        i2d_X509(parsed, &parts[REGRSA_CERTIFICATE_WHOLE]);
    certificate->sizes[REGRSA_CERTIFICATE_SUBJECT] =
        i2d_X509_NAME(X509_get_subject_name(parsed), &parts[REGRSA_CERTIFICATE_SUBJECT]);
    certificate->sizes[REGRSA_CERTIFICATE_ISSUER] =
        i2d_X509_NAME(X509_get_issuer_name(parsed), &parts[REGRSA_CERTIFICATE_ISSUER]);
    certificate->sizes[REGRSA_CERTIFICATE_SERIAL] =
        i2d_ASN1_INTEGER(X509_get0_serialNumber(parsed), &parts[REGRSA_CERTIFICATE_SERIAL]);
    for (int part = 0; part < PART_COUNT; part++)
        if (certificate->sizes[part] <= 0)
            return false;
    if (!ASN1_TIME_to_tm(X509_get0_notAfter(parsed), &expiry))
        return false;
    certificate->expiry = timegm(&expiry);
    return true;
}

static void move_last_to_front(regrsa_chain *chain)
{
    const struct certificate last = chain->certificates[chain->count - 1];

    memmove(chain->certificates + 1, chain->certificates, (chain->count - 1) * sizeof(last));
    chain->certificates[0] = last;
}

/* Parses the certificate at *next, and moves past it. */
static regrsa_status append(regrsa_chain *chain, const uint8_t **next, const regrsa_entry *entry)
{
    const struct rr_certificates *file = &entry->certificates;

    if (chain->count == REGRSA_MAX_CERTIFICATES)
        return rr_fail(REGRSA_ERR_LIMIT, "\"%s\" holds more than %d certificates", file->path,
                       REGRSA_MAX_CERTIFICATES);

    struct certificate *grown = reallocarray(chain->certificates, chain->count + 1, sizeof(*grown));
    if (!grown)
        return rr_fail_memory();
    chain->certificates = grown;

    struct certificate *certificate = memset(&grown[chain->count++], 0, sizeof(*grown));
    X509 *parsed = X509_new_ex(rr_crypto_library(), NULL);
    const bool valid = parsed && d2i_X509(&parsed, next, file->der + file->size - *next) &&
                       describe(certificate, parsed);
    if (valid && !chain->matches && certifies(parsed, &entry->public_half)) {
        chain->matches = true;
        move_last_to_front(chain);
    }
    X509_free(parsed);
    return valid ? REGRSA_OK
                 : rr_fail(REGRSA_ERR_FORMAT, "certificate %zu of \"%s\" is not valid X.509",
                           chain->count, file->path);
}

regrsa_status regrsa_chain_parse(regrsa_chain **chain, const regrsa_entry *entry)
{
    RR_KEEP_HOST_STATE;

    if (chain)
        *chain = NULL;
    if (!chain || !entry)
        return rr_fail_null();

    const struct rr_certificates *file = &entry->certificates;
    if (file->status != REGRSA_OK)
        return rr_fail(file->status, "%s", file->problem);

    regrsa_chain *made = calloc(1, sizeof(*made));
    regrsa_status status = made ? REGRSA_OK : rr_fail_memory();
    ERR_set_mark();
    for (const uint8_t *next = file->der;
         status == REGRSA_OK && next && next < file->der + file->size;)
        status = append(made, &next, entry);
    ERR_pop_to_mark();
    if (status == REGRSA_OK)
        *chain = made;
    else
        regrsa_chain_free(made);
    return status;
}

void regrsa_chain_free(regrsa_chain *chain)
{
    if (!chain)
        return;
    for (size_t i = 0; i < chain->count; i++)
        for (int part = 0; part < PART_COUNT; part++)
            OPENSSL_free(chain->certificates[i].parts[part]);
    free(chain->certificates);
    free(chain);
}

size_t regrsa_chain_count(const regrsa_chain *chain)
{
    return chain->count;
}

int regrsa_chain_matches(const regrsa_chain *chain)
{
    return chain->matches;
}

const uint8_t *regrsa_chain_part(const regrsa_chain *chain, size_t *length, size_t index,
                                 regrsa_certificate_part part)
{
    if (index >= chain->count || (unsigned int)part >= PART_COUNT)
        return NULL;
    *length = (size_t)chain->certificates[index].sizes[part];
    return chain->certificates[index].parts[part];
}

int64_t regrsa_chain_expiry(const regrsa_chain *chain, size_t index)
{
    return index < chain->count ? chain->certificates[index].expiry : 0;
}
