// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "salt.h"

#include <openssl/params.h>
#include <openssl/rsa.h>
#include <stdlib.h>
#include <string.h>

static bool parse(int *salt, const char *text)
{
    static const struct {
        const char *word;
        int salt;
    } words[] = {
        {"digest", RSA_PSS_SALTLEN_DIGEST},
        {"auto", RSA_PSS_SALTLEN_AUTO},
        {"max", RSA_PSS_SALTLEN_MAX},
        {"auto-digestmax", RR_SALT_AUTO_DIGEST_MAX},
    };
    char *end;

    for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++) {
        if (strcmp(text, words[i].word) == 0) {
            *salt = words[i].salt;
            return true;
        }
    }
    const long number = strtol(text, &end, 10);
    *salt = (int)number;
    return end != text && *end == '\0' && *salt == number;
}

bool rr_salt_from_param(const struct rr_provider *provider, int *salt, const OSSL_PARAM *param)
{
    char buffer[32];
    char *text = buffer;
    const bool read =
        param->data_type == OSSL_PARAM_UTF8_STRING
            ? OSSL_PARAM_get_utf8_string(param, &text, sizeof(buffer)) && parse(salt, text)
            : OSSL_PARAM_get_int(param, salt);

    return (read && *salt >= RR_SALT_AUTO_DIGEST_MAX) ||
           RR_RAISE(provider, REGRSA_ERR_ARGUMENT,
                    "a salt length is a number of bytes, digest, max, auto or auto-digestmax");
}

int rr_salt_bytes(int salt, int modulus_bits, int hash_bytes)
{
    const int encoded_bytes = (modulus_bits - 1 + 7) / 8;
    const int room = encoded_bytes - hash_bytes - 2;

    switch (salt) {
    case RSA_PSS_SALTLEN_DIGEST:
        return hash_bytes;
    case RSA_PSS_SALTLEN_AUTO:
    case RSA_PSS_SALTLEN_MAX:
        return room;
    case RR_SALT_AUTO_DIGEST_MAX:
        return room < hash_bytes ? room : hash_bytes;
    default:
        return salt;
    }
}
