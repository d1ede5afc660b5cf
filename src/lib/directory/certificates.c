// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "certificates.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"

#include <regrsa_pem.h>

#include <openssl/pkcs7.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { DER_SEQUENCE = 0x30 };

/* The content says which kind a block is: Windows labels a PKCS#7 bundle "CERTIFICATE". */
static const char *const labels[] = {
    "CERTIFICATE", "TRUSTED CERTIFICATE", "X509 CERTIFICATE", "PKCS7", "PKCS #7 SIGNED DATA", "CMS",
};

static regrsa_status decode_blocks(struct rr_certificates *found, const uint8_t *text, size_t size,
                                   const char *label)
{
    regrsa_status status;
    size_t offset = 0;
    size_t decoded;

    while ((status = regrsa_pem_decode(found->der + found->size, size - found->size, &decoded,
                                       &offset, text, size, label)) == REGRSA_OK)
        found->size += decoded;
    return status == REGRSA_ERR_NOT_FOUND ? REGRSA_OK : rr_fail_in_file(status, found->path);
}

static regrsa_status decode(struct rr_certificates *found, const uint8_t *text, size_t size,
                            bool may_be_der)
{
    regrsa_status status = REGRSA_OK;

    found->der = malloc(size + 1);
    if (!found->der)
        return rr_fail_memory();
    for (size_t i = 0; status == REGRSA_OK && i < sizeof(labels) / sizeof(*labels); i++)
        status = decode_blocks(found, text, size, labels[i]);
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

/* ---- Parsing. Each function takes one item at *next, and moves past it if it is valid. --------
 */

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
