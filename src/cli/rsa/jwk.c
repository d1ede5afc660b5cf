// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "cli/jwk.h"

json_t *rr_jwk_of_rsa(const regrsa_public_key *key)
{
    size_t n_size, e_size;
    const uint8_t *n = regrsa_public_key_modulus(key, &n_size);
    const uint8_t *e = regrsa_public_key_exponent(key, &e_size);

    return json_pack("{s:s, s:o, s:o}", "kty", "RSA", "n", rr_jwk_base64(n, n_size), "e",
                     rr_jwk_base64(e, e_size));
}
