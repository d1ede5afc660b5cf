// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "certificates.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/pem/armour.h"

#include <openssl/pkcs7.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { DER_SEQUENCE = 0x30 };

/* The content says which kind a block is: Windows labels a PKCS#7 bundle "CERTIFICATE". */
static const char *const labels[] = {
    "CERTIFICATE", "TRUSTED CERTIFICATE", "X509 CERTIFICATE", "PKCS7", "PKCS #7 SIGNED DATA", "CMS",
};

static bool holds_certificates(const struct rr_pem_block *block)
{
    for (size_t i = 0; !block->is_commented && i < sizeof(labels) / sizeof(*labels); i++)
        if (rr_pem_label_is(block->label, labels[i]))
            return true;
    return false;
}

static regrsa_status decode_blocks(struct rr_certificates *found, const uint8_t *text, size_t size)
{
    struct rr_pem_walk walk = {.next = text, .end = text + size};
    enum rr_armour_result result = RR_ARMOUR_OK;
    struct rr_pem_block block;

    while (rr_pem_next(&walk, &block)) {
        size_t decoded = 0;

        if (!holds_certificates(&block))
            continue;
        result = rr_dearmour_block(found->der + found->size, size - found->size, &decoded, &block);
        if (result == RR_ARMOUR_OK)
            found->size += decoded;
        else if (block.body) /* a stray END line matters only if no block follows it */
            break;
    }
    if (result == RR_ARMOUR_OK)
        return REGRSA_OK;

    const regrsa_status status = rr_report_armour(result, "its PEM block");
    return rr_fail_in_file(status, found->path);
}

static regrsa_status decode(struct rr_certificates *found, const uint8_t *text, size_t size,
                            bool may_be_der)
{
    found->der = malloc(size + 1);
    if (!found->der)
        return rr_fail_memory();

    const regrsa_status status = decode_blocks(found, text, size);
    if (status == REGRSA_OK && found->size == 0 && may_be_der) {
        memcpy(found->der, text, size);
        found->size = size;
    }
    if (found->size == 0) {
        free(found->der);
        found->der = NULL;
    }
    return status;
}

regrsa_status rr_certificates_from_key_file(struct rr_certificates *found, const uint8_t *text,
                                            size_t size)
{
    return decode(found, text, size, false);
}

regrsa_status rr_certificates_from_own_file(struct rr_certificates *found, const uint8_t *text,
                                            size_t size)
{
    RR_TRY(decode(found, text, size, size > 0 && text[0] == DER_SEQUENCE));
    return found->der ? REGRSA_OK
                      : rr_fail(REGRSA_ERR_FORMAT, "\"%s\" holds no certificate", found->path);
}

/* ---- Parsing --------------------------------------------------------------------------------- */

/* This and the next two move past the item at *next if it is of their kind. */
static bool take_certificate(STACK_OF(X509) * list, const uint8_t **next, const uint8_t *end)
{
    X509 *parsed = X509_new_ex(rr_crypto_library(), NULL);

    if (parsed && d2i_X509(&parsed, next, end - *next) && sk_X509_push(list, parsed))
        return true;
    X509_free(parsed);
    return false;
}

/* OpenSSL's record of trust follows a "TRUSTED CERTIFICATE". */
static void skip_trust(const uint8_t **next, const uint8_t *end)
{
    if (*next < end)
        X509_CERT_AUX_free(d2i_X509_CERT_AUX(NULL, next, end - *next));
}

static bool take_bundle(STACK_OF(X509) * list, const uint8_t **next, const uint8_t *end)
{
    PKCS7 *bundle = PKCS7_new_ex(rr_crypto_library(), NULL);
    bool valid = bundle && d2i_PKCS7(&bundle, next, end - *next) && PKCS7_type_is_signed(bundle) &&
                 bundle->d.sign;

    valid = valid && X509_add_certs(list, bundle->d.sign->cert, X509_ADD_FLAG_UP_REF);
    PKCS7_free(bundle);
    return valid;
}

/* What an editor, a shell or a fixed-size export leaves after DER. */
static bool is_padding(uint8_t byte)
{
    return byte <= ' ';
}

regrsa_status rr_certificates_parse(STACK_OF(X509) * list, const struct rr_certificates *file)
{
    if (file->status != REGRSA_OK)
        return rr_fail(file->status, "%s", file->problem);
    if (!file->der)
        return REGRSA_OK;

    const uint8_t *end = file->der + file->size;
    for (const uint8_t *next = file->der; next < end;) {
        if (is_padding(*next))
            next++;
        else if (take_certificate(list, &next, end))
            skip_trust(&next, end);
        else if (!take_bundle(list, &next, end))
            return rr_fail(REGRSA_ERR_FORMAT,
                           "certificate %d of \"%s\" is not valid X.509 or PKCS#7",
                           sk_X509_num(list) + 1, file->path);
        if (sk_X509_num(list) > REGRSA_MAX_CERTIFICATES)
            return rr_fail(REGRSA_ERR_LIMIT, "\"%s\" holds more than %d certificates", file->path,
                           REGRSA_MAX_CERTIFICATES);
    }
    return sk_X509_num(list) > 0
               ? REGRSA_OK
               : rr_fail(REGRSA_ERR_FORMAT, "\"%s\" holds no certificate", file->path);
}
