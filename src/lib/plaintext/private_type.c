// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "private_type.h"

#include "core/key_type.h"
#include "ec/layout.h"
#include "lib/base/error.h"
#include "rsa/layout.h"

#include <openssl/evp.h>

static const struct rr_private_type *const types[RR_KEY_TYPES] = {
    [RR_KEY_RSA] = &rr_rsa_private_type,
    [RR_KEY_P256] = &rr_p256_private_type,
    [RR_KEY_P384] = &rr_p384_private_type,
    [RR_KEY_ED25519] = &rr_ed25519_private_type,
};

const struct rr_private_type *rr_private_type_of(const struct rr_key *sealed)
{
    return types[sealed->type];
}

regrsa_status rr_lay_out(regrsa_public_key *key, uint8_t secrets[RR_MAX_SECRET_BYTES],
                         const EVP_PKEY *clear)
{
    for (enum rr_key_type_id type = 0; type < RR_KEY_TYPES; type++) {
        if (!types[type]->takes(clear))
            continue;
        memset(key, 0, sizeof(*key));
        memcpy(key->sealed.magic, RR_KEY_MAGIC, sizeof(key->sealed.magic));
        key->sealed.type = (uint8_t)type;
        key->sealed.version = rr_key_type_of(&key->sealed)->version;
        return types[type]->lay_out(key, secrets, clear);
    }
    return rr_fail(REGRSA_ERR_UNSUPPORTED, "a key of the type %s cannot be sealed",
                   EVP_PKEY_get0_type_name(clear));
}
