// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "entry.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/host_state.h"
#include "lib/key/public_type.h"

#include <regrsa_ec.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define URI_START "pkcs11:token=" REGRSA_TOKEN_LABEL ";object="
#define URI_END ";type=private"
#define URI_UNRESERVED "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"

struct text {
    uint8_t *bytes;
    size_t size;
};

size_t rr_key_name_length(const char *file)
{
    const char *dot = strrchr(file, '.');

    return dot && strcmp(dot, REGRSA_KEY_ENDING) == 0 ? (size_t)(dot - file) : strlen(file);
}

static regrsa_status read_regular_file(struct text *text, const char *path, const char *what)
{
    struct stat file;

    *text = (struct text){0};
    if (stat(path, &file) != 0)
        return rr_fail_errno("cannot read %s \"%s\"", what, path);
    if (!S_ISREG(file.st_mode))
        return rr_fail(REGRSA_ERR_FORMAT, "%s \"%s\" is not a regular file", what, path);
    return rr_read_file_of_size(&text->bytes, &text->size, path, what, (size_t)file.st_size);
}

static void discard(struct text text)
{
    if (text.bytes)
        explicit_bzero(text.bytes, text.size); /* it may hold, by mistake, a clear private key */
    free(text.bytes);
}

static regrsa_status find_certificates(struct rr_certificates *found, const char *key_path,
                                       struct text key_text)
{
    const size_t length = rr_key_name_length(key_path);
    regrsa_status status = REGRSA_ERR_NOT_FOUND;
    struct text text = {0};

    /* Either path fits: the two endings have the same length. */
    found->path = strdup(key_path);
    if (!found->path)
        return rr_fail_memory();
    if (key_path[length]) {
        memcpy(found->path + length, REGRSA_CERTIFICATE_ENDING, sizeof(REGRSA_KEY_ENDING));
        status = read_regular_file(&text, found->path, "the certificate");
    }
    if (status == REGRSA_ERR_NOT_FOUND) {
        memcpy(found->path, key_path, strlen(key_path) + 1);
        return rr_certificates_from_key_file(found, key_text.bytes, key_text.size);
    }
    if (status == REGRSA_OK)
        status = rr_certificates_from_own_file(found, text.bytes, text.size);
    discard(text);
    return status;
}

static char *make_uri(const char *path)
{
    const char *name = basename(path);
    const size_t length = rr_key_name_length(name);
    char *uri = malloc(sizeof(URI_START URI_END) + length * strlen("%00"));

    if (!uri)
        return NULL;

    char *end = stpcpy(uri, URI_START);
    for (size_t i = 0; i < length; i++)
        end += sprintf(end, strchr(URI_UNRESERVED, name[i]) ? "%c" : "%%%02X", (uint8_t)name[i]);
    memcpy(end, URI_END, sizeof(URI_END));
    return uri;
}

static regrsa_status fill(regrsa_entry *entry, const char *path, struct text text)
{
    struct rr_certificates *certificates = &entry->certificates;
    const regrsa_status status = rr_public_key_parse(&entry->public_half, text.bytes, text.size);
    struct rr_bytes identity;

    if (status != REGRSA_OK)
        return rr_fail_in_file(status, path);
    identity.data = rr_public_type_of(&entry->public_half.sealed)
                        ->identity(&entry->public_half, &identity.size);
    RR_TRY(rr_crypto_start());
    RR_TRY(rr_digest(entry->id, REGRSA_HASH_SHA1, &identity, 1));

    certificates->status = find_certificates(certificates, path, text);
    if (certificates->status != REGRSA_OK)
        certificates->problem = strdup(regrsa_error_detail());
    entry->uri = make_uri(path);
    return entry->uri && (certificates->status == REGRSA_OK || certificates->problem)
               ? REGRSA_OK
               : rr_fail_memory();
}

regrsa_status regrsa_entry_read(regrsa_entry **entry, const char *path)
{
    RR_KEEP_HOST_STATE;
    struct text text;

    if (entry)
        *entry = NULL;
    if (!entry || !path)
        return rr_fail_null();
    RR_TRY(read_regular_file(&text, path, "the sealed key"));

    regrsa_entry *made = calloc(1, sizeof(*made));
    const regrsa_status status = made ? fill(made, path, text) : rr_fail_memory();
    discard(text);
    if (status == REGRSA_OK)
        *entry = made;
    else
        regrsa_entry_free(made);
    return status;
}

void regrsa_entry_free(regrsa_entry *entry)
{
    if (!entry)
        return;
    free(entry->certificates.problem);
    free(entry->certificates.der);
    free(entry->certificates.path);
    free(entry->uri);
    free(entry);
}

const regrsa_public_key *regrsa_entry_public(const regrsa_entry *entry)
{
    return &entry->public_half;
}

const uint8_t *regrsa_entry_id(const regrsa_entry *entry)
{
    return entry->id;
}

const char *regrsa_entry_uri(const regrsa_entry *entry)
{
    return entry->uri;
}

bool regrsa_entry_same_sealed_key(const regrsa_entry *one, const regrsa_entry *other)
{
    return !memcmp(one->public_half.content, other->public_half.content,
                   sizeof(one->public_half.content));
}

bool regrsa_entry_same_certificates(const regrsa_entry *one, const regrsa_entry *other)
{
    const struct rr_certificates *first = &one->certificates;
    const struct rr_certificates *second = &other->certificates;

    return first->status == second->status && first->size == second->size &&
           (first->size == 0 || !memcmp(first->der, second->der, first->size));
}

regrsa_status regrsa_entry_load(const regrsa_vault *vault, regrsa_key **key,
                                const regrsa_entry *entry)
{
    if (key)
        *key = NULL;
    if (!entry)
        return rr_fail_null();
    return regrsa_key_load(vault, key, entry->public_half.content,
                           rr_key_bytes(&entry->public_half.sealed));
}
