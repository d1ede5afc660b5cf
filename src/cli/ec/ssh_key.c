// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "ssh_key.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <string.h>

#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
#define NOT_SUPPORTED ", not RSA, P-256, P-384 or Ed25519"
#define FIDO_KEY "its key is a FIDO authenticator's, whose signatures only SSH can check"

/* Every field has a fixed length, and the point is the last. */
static const struct ssh_type {
    const char *name, *algorithm, *curve;
    int point_at, point_size;
} types[] = {
    {"ecdsa-sha2-nistp256 ", "EC", "P-256", 39, 65},
    {"ecdsa-sha2-nistp384 ", "EC", "P-384", 39, 97},
    {"ssh-ed25519 ", "ED25519", NULL, 19, 32},
};

static EVP_PKEY *from_point(const struct ssh_type *type, uint8_t *point)
{
    OSSL_PARAM parts[] = {
        OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, point, (size_t)type->point_size),
        type->curve
            ? OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, (char *)type->curve, 0)
            : OSSL_PARAM_construct_end(),
        OSSL_PARAM_END,
    };
    EVP_PKEY_CTX *maker = EVP_PKEY_CTX_new_from_name(NULL, type->algorithm, NULL);
    EVP_PKEY *key = NULL;

    if (maker && EVP_PKEY_fromdata_init(maker) > 0)
        EVP_PKEY_fromdata(maker, &key, EVP_PKEY_PUBLIC_KEY, parts);
    EVP_PKEY_CTX_free(maker);
    return key;
}

bool rr_find_ssh_curve_key(EVP_PKEY **key, const char *line, size_t length, uint8_t *room)
{
    for (const struct ssh_type *type = types; type < types + sizeof types / sizeof *types; type++) {
        const char *blob = memmem(line, length, type->name, strlen(type->name));

        if (!blob)
            continue;
        blob += strlen(type->name);

        const int size = EVP_DecodeBlock(room, (const uint8_t *)blob, (int)strspn(blob, BASE64));
        *key = size >= type->point_at + type->point_size ? from_point(type, room + type->point_at)
                                                         : NULL;
        return true;
    }
    return false;
}

const char *rr_obstacle_to_ssh_key(const char *text)
{
    static const struct {
        const char *mark, *obstacle;
    } others[] = {
        {"-cert-v01@openssh.com ", "it is an SSH certificate; give the key that it certifies"},
        {"ecdsa-sha2-nistp521 ", "its key is P-521" NOT_SUPPORTED},
        {"ssh-dss ", "its key is DSA" NOT_SUPPORTED},
        {"sk-ecdsa-sha2-nistp256@", FIDO_KEY},
        {"sk-ssh-ed25519@", FIDO_KEY},
        {"BEGIN SSH2 PUBLIC KEY", "it is in RFC 4716's form; convert it with \"ssh-keygen -i\""},
    };

    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        if (strstr(text, others[i].mark))
            return others[i].obstacle;
    }
    return NULL;
}
