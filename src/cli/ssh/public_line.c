// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "public_line.h"

#include "lib/private/ssh_wire.h"

#include <sodium/utils.h>

#include <stdio.h>

#define BLANKS " \t"

bool rr_ssh_parse_public_key(struct rr_ssh_public_key *key, const char *text)
{
    text += strspn(text, BLANKS "\r\n\xef\xbb\xbf"); /* the last three are a byte-order mark */
    (void)snprintf(key->line, sizeof key->line, "%.*s", (int)strcspn(text, "\r\n"), text);

    const size_t type_size = strcspn(key->line, BLANKS);
    const char *base64 = key->line + type_size + strspn(key->line + type_size, BLANKS);
    const char *end = base64 + strcspn(base64, BLANKS);

    key->comment_at = (size_t)(end - key->line) + strspn(end, BLANKS);
    if (sodium_base642bin(key->blob, sizeof key->blob, base64, (size_t)(end - base64), NULL,
                          &key->size, NULL, sodium_base64_VARIANT_ORIGINAL) != 0)
        return false;

    const struct rr_wire type = rr_wire_take_string(&(struct rr_wire){key->blob, key->size});
    return type.data && type.size == type_size && memcmp(type.data, key->line, type_size) == 0;
}

regrsa_status rr_ssh_encode_public_key(struct rr_ssh_public_key *encoded,
                                       const regrsa_public_key *key)
{
    uint8_t line[REGRSA_MAX_ENCODED_SIZE];
    size_t size;

    const regrsa_status status =
        regrsa_public_key_encode(key, line, sizeof line - 1, &size, REGRSA_PUBLIC_SSH);
    if (status != REGRSA_OK)
        return status;
    line[size] = '\0';
    return rr_ssh_parse_public_key(encoded, (const char *)line) ? REGRSA_OK : REGRSA_ERR_FORMAT;
}
