// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The key managers for ECDSA's curves and for Ed25519. */
#include "lib/private/key_type.h"
#include "provider/keymgmt.h"

static bool set_public(struct rr_pkey *key, const regrsa_public_key *public_key)
{
    const char *curve = regrsa_key_type_title(regrsa_public_key_type(public_key));
    size_t size;
    const uint8_t *point = regrsa_public_key_point(public_key, &size);
    const OSSL_PARAM params[] = {
        OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, (void *)point, size),
        key->type->has_curve
            ? OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, (char *)curve, 0)
            : OSSL_PARAM_construct_end(),
        OSSL_PARAM_END,
    };

    return rr_pkey_set_params(key, params);
}

const struct rr_pkey_type rr_pkey_ec = {
    .name = "EC",
    .ours = RR_OUR_CURVES,
    .theirs = RR_OTHERS_CURVES,
    .private_param = OSSL_PKEY_PARAM_PRIV_KEY,
    .signature = RR_ECDSA_NAME,
    .has_curve = true,
    .signs_digests = true,
    .set_public = set_public,
};

const struct rr_pkey_type rr_pkey_ed25519 = {
    .name = "ED25519",
    .ours = RR_OUR_CURVES,
    .theirs = RR_OTHERS_CURVES,
    .private_param = OSSL_PKEY_PARAM_PRIV_KEY,
    .signature = RR_ED25519_NAME,
    .set_public = set_public,
};

RR_DEFINE_KEYMGMT(ec, OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, NULL, 0),
                  OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, NULL, 0),
                  OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_EC_ENCODING, NULL, 0),
                  OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, NULL, 0));
RR_DEFINE_KEYMGMT(ed25519, OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, NULL, 0));
