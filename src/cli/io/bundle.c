// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "bundle.h"

#include "inspect.h"
#include "lib/private/file_update.h"
#include "report.h"

#include <string.h>

#define CANNOT_REPLACE "cannot replace \"%s\""
#define ELSEWHERE "write the sealed key to another file"

/* As in PEM, only visible characters count. No part of `word` may repeat its start. */
static bool mentions(const uint8_t *text, size_t size, const char *word)
{
    size_t matched = 0;

    for (size_t i = 0; i < size && word[matched]; i++) {
        if (text[i] > ' ' && text[i] <= '~')
            matched = text[i] == (uint8_t)word[matched] ? matched + 1 : text[i] == (uint8_t)word[0];
    }
    return !word[matched];
}

static bool rest_mentions(const struct rr_bundle *bundle, const char *word)
{
    const struct rr_contents *old = &bundle->old;

    return mentions(old->data, bundle->place.start, word) ||
           mentions(old->data + bundle->place.end, old->size - bundle->place.end, word);
}

/* "openssl pkey -text" writes the key's numbers beside its block. They must not stay. */
static bool check_rest(struct rr_bundle *bundle)
{
    if (!rest_mentions(bundle, "privateExponent:") && !rest_mentions(bundle, "priv:"))
        return true;
    bundle->is_key_alone = !rest_mentions(bundle, "BEGIN");
    return bundle->is_key_alone ||
           rr_refuse("delete that text, or " ELSEWHERE,
                     CANNOT_REPLACE ": it also lists the key's secret numbers as text",
                     bundle->path);
}

static bool read_whole(struct rr_bundle *bundle, const char *path)
{
    *bundle = (struct rr_bundle){.path = path};
    return rr_read_contents(&bundle->old, path, REGRSA_MAX_FILE_SIZE) &&
           (bundle->old.size <= REGRSA_MAX_FILE_SIZE ||
            rr_refuse(NULL, CANNOT_REPLACE ": it is larger than 1 MiB", path));
}

bool rr_bundle_read_sealed(struct rr_bundle *bundle, const char *path)
{
    if (!read_whole(bundle, path))
        return false;

    const regrsa_status status = regrsa_bundle_find(&bundle->place, bundle->old.data,
                                                    bundle->old.size, REGRSA_SEALED_KEY_LABEL);
    bundle->is_key_alone = status == REGRSA_ERR_NOT_FOUND; /* its bare bytes, if anything */
    return status == REGRSA_OK || bundle->is_key_alone ||
           rr_refuse("leave one whole key in it", CANNOT_REPLACE ": %s", path,
                     regrsa_error_detail());
}

bool rr_bundle_read(struct rr_bundle *bundle, const char *path)
{
    const struct rr_contents *old = &bundle->old;

    if (!read_whole(bundle, path))
        return false;

    regrsa_status status =
        regrsa_bundle_find(&bundle->place, old->data, old->size, RR_CLEAR_KEY_LABEL);
    if (status == REGRSA_OK && rest_mentions(bundle, "BEGINREGRSASEALEDKEY"))
        return rr_refuse("leave one key in it, or " ELSEWHERE,
                         CANNOT_REPLACE ": it holds a sealed key too", path);
    if (status == REGRSA_ERR_NOT_FOUND)
        status = regrsa_bundle_find(&bundle->place, old->data, old->size, REGRSA_SEALED_KEY_LABEL);
    if (status == REGRSA_OK)
        return check_rest(bundle);
    if (status != REGRSA_ERR_NOT_FOUND)
        return rr_refuse("leave one whole key in it, or " ELSEWHERE, CANNOT_REPLACE ": %s", path,
                         regrsa_error_detail());
    if (mentions(old->data, old->size, "CERTIFICATE-"))
        return rr_refuse(ELSEWHERE, CANNOT_REPLACE ": its certificates would be lost", path);
    bundle->is_key_alone = true;
    return !(rr_is_pkcs12(old->data, old->size) || mentions(old->data, old->size, "BEGINPKCS12")) ||
           rr_refuse(ELSEWHERE "; \"openssl pkcs12 -nokeys\" extracts the certificates",
                     CANNOT_REPLACE ": it is PKCS#12, and its certificates would be lost", path);
}

bool rr_bundle_save(struct rr_bundle *bundle, const uint8_t *pem, size_t size)
{
    const struct rr_contents *old = &bundle->old;
    struct rr_contents text = {0};
    regrsa_status status = REGRSA_OK;

    if (!bundle->is_key_alone)
        status = regrsa_bundle_replace(&text.data, &text.size, old->data, old->size, &bundle->place,
                                       pem, size);
    if (status == REGRSA_OK)
        status = regrsa_update_file(bundle->path, old->data, old->size, text.data ? text.data : pem,
                                    text.data ? text.size : size);
    rr_contents_free(&text);
    return rr_check(status, CANNOT_REPLACE, bundle->path);
}

void rr_bundle_free(struct rr_bundle *bundle)
{
    rr_contents_free(&bundle->old);
}
