// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "jwk.h"

#include <openssl/sha.h>
#include <regrsa_ec.h>
#include <sodium/utils.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BASE64URL sodium_base64_VARIANT_URLSAFE_NO_PADDING

json_t *rr_jwk_base64(const uint8_t *bytes, size_t size)
{
    char text[sodium_base64_ENCODED_LEN(REGRSA_MAX_KEY_SIZE, BASE64URL)];

    return json_string(sodium_bin2base64(text, sizeof text, bytes, size, BASE64URL));
}

static json_t *thumbprint(const json_t *members)
{
    char *canonical = json_dumps(members, JSON_COMPACT | JSON_SORT_KEYS);
    uint8_t digest[SHA256_DIGEST_LENGTH];
    const bool hashed = canonical && SHA256((const uint8_t *)canonical, strlen(canonical), digest);

    free(canonical);
    return hashed ? rr_jwk_base64(digest, sizeof digest) : NULL;
}

char *rr_jwk_encode(const regrsa_public_key *key)
{
    json_t *members =
        regrsa_public_key_type(key) == REGRSA_KEY_RSA ? rr_jwk_of_rsa(key) : rr_jwk_of_curve(key);
    char *text = json_object_set_new(members, "kid", thumbprint(members)) == 0
                     ? json_dumps(members, JSON_COMPACT)
                     : NULL;
    char *line;

    if (!text || asprintf(&line, "%s\n", text) < 0)
        line = NULL;
    free(text);
    json_decref(members);
    return line;
}
