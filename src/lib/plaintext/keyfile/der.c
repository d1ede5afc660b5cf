/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Tells the DER structures apart, by trying each. */
#include "cost.h"
#include "keyfile.h"
#include "lib/plaintext/ec/sec1.h"
#include "lib/plaintext/rsa/numbers.h"
#include "pkcs8.h"
#include "refusals.h"

#include <string.h>

size_t rr_sequence_size(const uint8_t *der, size_t size)
{
    enum { OF_INDEFINITE_LENGTH = V_ASN1_CONSTRUCTED | 1 };
    static const uint8_t end_of_contents[2];
    const uint8_t *contents = der;
    int tag, tag_class;
    long length;

    if (size == 0 || *der != (V_ASN1_CONSTRUCTED | V_ASN1_SEQUENCE))
        return 0;
    switch (ASN1_get_object(&contents, &length, &tag, &tag_class, (long)size)) {
    case V_ASN1_CONSTRUCTED:
        return (size_t)(contents + length - der);
    case OF_INDEFINITE_LENGTH:
        return memcmp(der + size - sizeof end_of_contents, end_of_contents, sizeof end_of_contents)
                   ? 0
                   : size;
    default:
        return 0;
    }
}

static ASN1_VALUE *parse(const ASN1_ITEM *type, const uint8_t *der, size_t size)
{
    return ASN1_item_d2i(NULL, &der, (long)size, type);
}

static bool parses_as(const ASN1_ITEM *type, const uint8_t *der, size_t size)
{
    ASN1_VALUE *value = parse(type, der, size);
    bool parsed = value != NULL;

    ASN1_item_free(value, type);
    return parsed;
}

/* Whether `der` is SubjectPublicKeyInfo, or PKCS#1's pair of integers. */
static bool is_public_key(const uint8_t *der, size_t size)
{
    const uint8_t *cursor = der;
    EVP_PKEY *key = d2i_PublicKey(EVP_PKEY_RSA, NULL, &cursor, (long)size);
    bool is_pkcs1 = key != NULL;

    EVP_PKEY_free(key);
    return is_pkcs1 || parses_as(ASN1_ITEM_rptr(X509_PUBKEY), der, size);
}

static regrsa_status refuse(const uint8_t *der, size_t size)
{
    if (parses_as(ASN1_ITEM_rptr(X509), der, size))
        return rr_refuse_public("a certificate");
    if (parses_as(ASN1_ITEM_rptr(X509_REQ), der, size))
        return rr_refuse_public("a certificate request");
    if (is_public_key(der, size))
        return rr_refuse_public("a public key");

    const uint8_t *cursor = der;
    EVP_PKEY *other = d2i_AutoPrivateKey(NULL, &cursor, (long)size);
    regrsa_status status = other && EVP_PKEY_is_a(other, "DSA")
                               ? rr_refuse_algorithm(EVP_PKEY_get0_type_name(other))
                               : rr_refuse_unknown(der, size);
    EVP_PKEY_free(other);
    return status;
}

/* A digest with its algorithm has the same form, but no parameters such as a salt. */
static bool is_encrypted_pkcs8(const uint8_t *der, size_t size)
{
    X509_SIG *parsed = (void *)parse(ASN1_ITEM_rptr(X509_SIG), der, size);
    const X509_ALGOR *scheme = NULL;

    if (parsed)
        X509_SIG_get0(parsed, &scheme, NULL);
    const bool has_parameters =
        scheme && scheme->parameter && scheme->parameter->type == V_ASN1_SEQUENCE;
    X509_SIG_free(parsed);
    return has_parameters;
}

bool rr_is_der_private_key(const uint8_t *der, size_t size)
{
    rr_rsa_numbers *numbers = rr_numbers_parse(der, size);
    rr_pkcs8 *info = rr_pkcs8_parse(der, size);
    bool is_clear_key = numbers || info || rr_is_sec1((struct rr_bytes){der, size});

    rr_numbers_free(numbers);
    rr_pkcs8_free(info);
    return is_clear_key || is_encrypted_pkcs8(der, size) ||
           parses_as(ASN1_ITEM_rptr(PKCS12), der, size);
}

/* Files can be joined with cat; the parsers stop after the first. */
static bool has_a_later_key(const uint8_t *der, size_t size)
{
    for (size_t first; (first = rr_sequence_size(der, size)) > 0;) {
        der += first;
        size -= first;
        if (rr_is_der_private_key(der, size))
            return true;
    }
    return false;
}

static regrsa_status read_lone_encrypted_pkcs8(struct rr_reader *reader, const X509_SIG *encrypted)
{
    struct rr_cost cost = {0};
    const X509_ALGOR *scheme;

    X509_SIG_get0(encrypted, &scheme, NULL);
    RR_TRY(rr_cost_add_scheme(&cost, scheme));
    return rr_read_encrypted_pkcs8(reader, encrypted);
}

regrsa_status rr_read_der(struct rr_reader *reader, const uint8_t *der, size_t size)
{
    regrsa_status status;

    if (has_a_later_key(der, size) && rr_is_der_private_key(der, size))
        return rr_refuse_several_keys();
    reader->numbers = rr_numbers_parse(der, size);
    if (reader->numbers)
        return REGRSA_OK;
    if (rr_is_sec1((struct rr_bytes){der, size}))
        return rr_read_sec1(&reader->curve_key, (struct rr_bytes){der, size}, NULL);

    rr_pkcs8 *info = rr_pkcs8_parse(der, size);
    if (info) {
        status = rr_read_parsed_pkcs8(reader, info);
        rr_pkcs8_free(info);
        return status;
    }
    X509_SIG *encrypted = (void *)parse(ASN1_ITEM_rptr(X509_SIG), der, size);
    if (encrypted) {
        status = read_lone_encrypted_pkcs8(reader, encrypted);
        X509_SIG_free(encrypted);
        return status;
    }
    PKCS12 *bundle = (void *)parse(ASN1_ITEM_rptr(PKCS12), der, size);
    if (bundle) {
        status = rr_read_pkcs12(reader, bundle);
        PKCS12_free(bundle);
        return status;
    }
    return refuse(der, size);
}
