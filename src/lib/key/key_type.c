// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The types of key, as the API names them. */
#include "lib/private/key_type.h"

#include "public_key.h"

static_assert((int)RR_KEY_RSA == (int)REGRSA_KEY_RSA && (int)RR_KEY_P256 == (int)REGRSA_KEY_P256 &&
                  (int)RR_KEY_P384 == (int)REGRSA_KEY_P384 &&
                  (int)RR_KEY_ED25519 == (int)REGRSA_KEY_ED25519,
              "a sealed key stores the public numbers");

static const struct {
    const char *name, *title;
} types[RR_KEY_TYPES] = {
    [RR_KEY_RSA] = {"rsa", "RSA"},
    [RR_KEY_P256] = {"p256", "P-256"},
    [RR_KEY_P384] = {"p384", "P-384"},
    [RR_KEY_ED25519] = {"ed25519", "Ed25519"},
};

const char *regrsa_key_type_name(regrsa_key_type type)
{
    return (unsigned int)type < RR_KEY_TYPES ? types[type].name : NULL;
}

const char *regrsa_key_type_title(regrsa_key_type type)
{
    return (unsigned int)type < RR_KEY_TYPES ? types[type].title : "unknown";
}

regrsa_key_type regrsa_public_key_type(const regrsa_public_key *public_key)
{
    return public_key->sealed.type;
}
