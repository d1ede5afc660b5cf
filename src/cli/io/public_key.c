/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "public_key.h"

#include "cli/ec/signature.h"
#include "cli/ec/ssh_key.h"
#include "cli/rsa/strength.h"
#include "key.h"
#include "key_set.h"
#include "report.h"

#include <regrsa_pem.h>

#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <openssl/pkcs7.h>
#include <openssl/x509.h>

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define CANNOT_USE "cannot use \"%s\""
#define SSH_TYPE "ssh-rsa"
#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="

/* What was found in a file that is not a sealed key. */
struct findings {
    struct rr_key_set keys;
    const struct rr_contents *file;
    uint8_t *room; /* as large as the file */
    bool has_unreadable_key, has_unreadable_certificate;
};

static bool add_pkcs7(struct rr_key_set *keys, PKCS7 *bundle)
{
    STACK_OF(X509) *certificates =
        bundle && PKCS7_type_is_signed(bundle) && bundle->d.sign ? bundle->d.sign->cert : NULL;
    bool added = sk_X509_num(certificates) > 0;

    while (sk_X509_num(certificates) > 0)
        added &= rr_key_set_add_certificate(keys, sk_X509_shift(certificates));
    PKCS7_free(bundle);
    return added;
}

/* Adds the key or the certificates at *der, and moves past them. */
static bool add_der(struct rr_key_set *keys, const uint8_t **der, const uint8_t *end)
{
    const uint8_t *at = *der;
    const long size = end - at;
    bool added = rr_key_set_add(keys, d2i_PUBKEY(NULL, &at, size));

    if (!added) {
        at = *der;
        added = rr_key_set_add(keys, d2i_PublicKey(EVP_PKEY_RSA, NULL, &at, size));
    }
    if (!added) {
        at = *der;
        added = rr_key_set_add_certificate(keys, d2i_X509(NULL, &at, size));
    }
    if (!added) {
        at = *der;
        added = add_pkcs7(keys, d2i_PKCS7(NULL, &at, size));
    }
    *der = at;
    return added;
}

static regrsa_status add_blocks(struct findings *found, const char *label, bool *has_unreadable)
{
    const struct rr_contents *file = found->file;
    size_t size = 0, offset = 0;
    regrsa_status status;

    while ((status = regrsa_pem_decode(found->room, file->size, &size, &offset, file->data,
                                       file->size, label)) == REGRSA_OK) {
        const uint8_t *der = found->room;

        *has_unreadable |= !add_der(&found->keys, &der, der + size);
    }
    return status == REGRSA_ERR_NOT_FOUND ? REGRSA_OK : status;
}

/* Whether a block ends that never began, as when the start of a file is cut off. */
static bool has_stray_end(const struct rr_contents *file)
{
    int open_blocks = 0;

    for (const char *line = (const char *)file->data; *line && open_blocks >= 0;
         line += strcspn(line, "\r\n")) {
        line += strspn(line, " \t\r\n");

        const size_t length = strcspn(line, "\r\n");
        open_blocks += memmem(line, length, "-----BEGIN", strlen("-----BEGIN")) != NULL;
        open_blocks -= memmem(line, length, "-----END", strlen("-----END")) != NULL;
    }
    return open_blocks < 0;
}

static regrsa_status add_pem(struct findings *found)
{
    static const char *const key_labels[] = {"PUBLIC KEY", "RSA PUBLIC KEY", NULL};
    static const char *const certificate_labels[] = {
        "CERTIFICATE", "TRUSTED CERTIFICATE", "X509 CERTIFICATE",
        "PKCS7",       "PKCS #7 SIGNED DATA", "CMS",
        NULL};
    regrsa_status status = REGRSA_OK;

    for (const char *const *label = key_labels; *label && status == REGRSA_OK; label++)
        status = add_blocks(found, *label, &found->has_unreadable_key);

    const bool has_bare_key = found->keys.count > 0;
    for (const char *const *label = certificate_labels; *label && status == REGRSA_OK; label++)
        status = add_blocks(found, *label, &found->has_unreadable_certificate);
    found->has_unreadable_certificate |= has_stray_end(found->file);
    /* Without the certificate that cannot be read, its issuer's would pass for the file's own. */
    found->has_unreadable_key |= found->has_unreadable_certificate && !has_bare_key;
    return status;
}

/* Takes one field of RFC 4251, as a number. NULL if it does not fit in what is left. */
static BIGNUM *take_ssh_field(const uint8_t **at, const uint8_t *end)
{
    uint32_t length;

    if ((size_t)(end - *at) < sizeof length)
        return NULL;
    memcpy(&length, *at, sizeof length);
    length = be32toh(length);
    if (length > (size_t)(end - *at) - sizeof length)
        return NULL;
    *at += sizeof length + length;
    return BN_bin2bn(*at - length, (int)length, NULL);
}

static EVP_PKEY *from_numbers(const BIGNUM *n, const BIGNUM *e)
{
    EVP_PKEY_CTX *maker = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
    OSSL_PARAM_BLD *list = OSSL_PARAM_BLD_new();
    OSSL_PARAM *numbers = NULL;
    EVP_PKEY *key = NULL;

    if (list && OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_N, n) &&
        OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_E, e))
        numbers = OSSL_PARAM_BLD_to_param(list);
    if (maker && numbers && EVP_PKEY_fromdata_init(maker) > 0)
        EVP_PKEY_fromdata(maker, &key, EVP_PKEY_PUBLIC_KEY, numbers);
    OSSL_PARAM_free(numbers);
    OSSL_PARAM_BLD_free(list);
    EVP_PKEY_CTX_free(maker);
    return key;
}

static EVP_PKEY *from_ssh_base64(const char *text, uint8_t *room)
{
    int size = EVP_DecodeBlock(room, (const uint8_t *)text, (int)strspn(text, BASE64));
    const uint8_t *at = room, *end = room + (size > 0 ? size : 0);
    BIGNUM *type = take_ssh_field(&at, end);
    BIGNUM *e = take_ssh_field(&at, end);
    BIGNUM *n = take_ssh_field(&at, end);
    EVP_PKEY *key = type && e && n ? from_numbers(n, e) : NULL;

    BN_free(type);
    BN_free(e);
    BN_free(n);
    return key;
}

/* The file ends with a 0. */
static void add_ssh_lines(struct findings *found)
{
    const char *line = (const char *)found->file->data;

    for (size_t length; *line; line += length) {
        line += strspn(line, " \t\r\n\xef\xbb\xbf");
        length = strcspn(line, "\r\n");

        if (*line == '#' || strncmp(line, "@revoked", strlen("@revoked")) == 0)
            continue;

        const char *type = memmem(line, length, SSH_TYPE " ", strlen(SSH_TYPE " "));
        EVP_PKEY *key;
        if (rr_find_ssh_curve_key(&key, line, length, found->room))
            found->has_unreadable_key |= !rr_key_set_add(&found->keys, key);
        else if (type)
            found->has_unreadable_key |= !rr_key_set_add(
                &found->keys, from_ssh_base64(type + strlen(SSH_TYPE " "), found->room));
    }
}

/* The caller frees found->keys. */
static regrsa_status find_keys(struct findings *found, const struct rr_contents *file)
{
    const uint8_t *der = file->data, *end = der + file->size;

    *found = (struct findings){.file = file, .room = malloc(file->size + 1)};
    const regrsa_status status = add_pem(found);
    if (status == REGRSA_OK) {
        while (der < end && add_der(&found->keys, &der, end))
            continue;
    }
    if (status == REGRSA_OK && found->room)
        add_ssh_lines(found);
    free(found->room);
    return status;
}

static EVP_PKEY *choose(const struct findings *found, const char *path)
{
    EVP_PKEY *key = found->has_unreadable_key ? NULL : rr_key_set_choose(&found->keys);
    const char *obstacle = rr_obstacle_to_ssh_key((const char *)found->file->data);

    if (key)
        return key;
    if (found->keys.count > 0)
        rr_refuse("give a file with the signer's key alone, or with its own certificate's chain",
                  CANNOT_USE ": %s", path,
                  found->has_unreadable_key ? "one of its keys or certificates is damaged"
                                            : "it holds several different keys");
    else if (strstr((const char *)found->file->data, "PRIVATE KEY-----"))
        rr_refuse("write its public half with \"openssl pkey -pubout\" or \"ssh-keygen -y\"",
                  CANNOT_USE ": it is a private key that is not sealed", path);
    else if (obstacle)
        rr_refuse(NULL, CANNOT_USE ": %s", path, obstacle);
    else
        rr_refuse("give a sealed key, a certificate, or a public key in PEM, DER or OpenSSH's form",
                  CANNOT_USE ": it holds no public key in a known format", path);
    return NULL;
}

static EVP_PKEY *from_sealed(const regrsa_public_key *sealed, const char *path)
{
    uint8_t der[REGRSA_MAX_ENCODED_SIZE];
    const uint8_t *at = der;
    size_t size = 0;

    if (!rr_check(regrsa_public_key_encode(sealed, der, sizeof der, &size, REGRSA_PUBLIC_DER),
                  CANNOT_USE, path))
        return NULL;
    return d2i_PUBKEY(NULL, &at, (long)size);
}

static EVP_PKEY *from_file(const struct rr_contents *file, const char *path)
{
    regrsa_public_key *sealed;
    const regrsa_status status = regrsa_public_key_parse(&sealed, file->data, file->size);
    struct findings found;
    EVP_PKEY *key;

    if (status != REGRSA_ERR_NOT_SEALED) {
        key = rr_check(status, CANNOT_USE, path) ? from_sealed(sealed, path) : NULL;
        regrsa_public_key_free(sealed);
        return key;
    }
    key = rr_check(find_keys(&found, file), CANNOT_USE, path) ? choose(&found, path) : NULL;
    rr_key_set_free(&found.keys);
    return key;
}

bool rr_holds_public_key(const char *path)
{
    struct rr_contents file;
    struct findings found;

    if (!rr_read_contents(&file, path, REGRSA_MAX_FILE_SIZE))
        return false;
    const bool holds = find_keys(&found, &file) != REGRSA_OK || found.keys.count > 0;
    rr_key_set_free(&found.keys);
    rr_contents_free(&file);
    return holds;
}

static bool is_usable(EVP_PKEY *key, const char *path)
{
    char curve[64];

    if (EVP_PKEY_is_a(key, "RSA") || EVP_PKEY_is_a(key, "RSA-PSS"))
        return rr_check_rsa_strength(key, path);
    return rr_curve_type_of(key) != REGRSA_KEY_RSA ||
           rr_refuse(NULL, CANNOT_USE ": its key is %s, not RSA, P-256, P-384 or Ed25519", path,
                     EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL)
                         ? curve
                         : EVP_PKEY_get0_type_name(key));
}

EVP_PKEY *rr_read_public_key(const char *path)
{
    struct rr_contents file;

    if (!rr_read_key_file(&file, path))
        return NULL;
    EVP_PKEY *key = from_file(&file, path);
    rr_contents_free(&file);

    if (!key)
        return NULL;
    if (is_usable(key, path))
        return key;
    EVP_PKEY_free(key);
    return NULL;
}
