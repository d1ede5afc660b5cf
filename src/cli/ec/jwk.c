// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "cli/jwk.h"
#include "lib/private/key_type.h"

json_t *rr_jwk_of_curve(const regrsa_public_key *key)
{
    const regrsa_key_type type = regrsa_public_key_type(key);
    const char *curve = regrsa_key_type_title(type);
    size_t size;
    const uint8_t *point = regrsa_public_key_point(key, &size);

    if (type == REGRSA_KEY_ED25519)
        return json_pack("{s:s, s:s, s:o}", "kty", "OKP", "crv", curve, "x",
                         rr_jwk_base64(point, size));

    const size_t width = size / 2; /* x and y follow the byte that says "uncompressed" */
    return json_pack("{s:s, s:s, s:o, s:o}", "kty", "EC", "crv", curve, "x",
                     rr_jwk_base64(point + 1, width), "y", rr_jwk_base64(point + 1 + width, width));
}
