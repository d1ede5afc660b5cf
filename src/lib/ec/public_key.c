// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "public_key.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/private/key_type.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>

#define SSH_ECDSA "ecdsa-sha2-"

static size_t point_bytes(const struct rr_key *sealed)
{
    return rr_curve_of(sealed)->public_bytes + (sealed->type != RR_KEY_ED25519);
}

size_t rr_ec_encode_point(uint8_t point[RR_EC_MAX_POINT_BYTES], const struct rr_key *sealed)
{
    const size_t width = rr_curve_of(sealed)->number_bytes;
    const uint8_t *stored = rr_ec_public_half(sealed);

    if (sealed->type == RR_KEY_ED25519) {
        memcpy(point, stored, width);
    } else {
        point[0] = POINT_CONVERSION_UNCOMPRESSED;
        rr_copy_reversed(point + 1, stored, width);
        rr_copy_reversed(point + 1 + width, stored + width, width);
    }
    return point_bytes(sealed);
}

static void decode(regrsa_public_key *key)
{
    rr_ec_encode_point(key->numbers, &key->sealed);
}

const uint8_t *regrsa_public_key_point(const regrsa_public_key *public_key, size_t *length)
{
    *length = rr_curve_of(&public_key->sealed) ? point_bytes(&public_key->sealed) : 0;
    return public_key->numbers;
}

static unsigned int bits(const struct rr_key *sealed)
{
    return 8 * (unsigned int)rr_curve_of(sealed)->number_bytes;
}

static regrsa_status to_evp_pkey(EVP_PKEY **converted, const struct rr_key *sealed)
{
    const char *curve = regrsa_key_type_title(sealed->type);
    const bool is_ecdsa = sealed->type != RR_KEY_ED25519;
    uint8_t point[RR_EC_MAX_POINT_BYTES];
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, point,
                                          rr_ec_encode_point(point, sealed)),
        is_ecdsa ? OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, (char *)curve, 0)
                 : OSSL_PARAM_construct_end(),
        OSSL_PARAM_END,
    };
    EVP_PKEY_CTX *context =
        EVP_PKEY_CTX_new_from_name(rr_crypto_library(), is_ecdsa ? "EC" : curve, NULL);
    regrsa_status status = REGRSA_OK;

    if (!context || EVP_PKEY_fromdata_init(context) <= 0)
        status = rr_fail_libcrypto("take the key");
    else if (EVP_PKEY_fromdata(context, converted, EVP_PKEY_PUBLIC_KEY, parameters) <= 0)
        status =
            rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE,
                         "the sealed key was altered or damaged: its point is not on %s", curve);
    EVP_PKEY_CTX_free(context);
    return status;
}

static bool is_same_key(const EVP_PKEY *other, const regrsa_public_key *key)
{
    EVP_PKEY *converted = NULL;
    const bool same =
        to_evp_pkey(&converted, &key->sealed) == REGRSA_OK && EVP_PKEY_eq(other, converted) == 1;

    EVP_PKEY_free(converted);
    return same;
}

/* A SEQUENCE of two INTEGERs, each of which may need a sign byte. */
static size_t ecdsa_signature_bytes(const struct rr_key *sealed)
{
    const size_t header = 2;

    return header + 2 * (header + 1 + rr_curve_of(sealed)->number_bytes);
}

static const char *ecdsa_name(const struct rr_key *sealed)
{
    return sealed->type == RR_KEY_P256 ? SSH_ECDSA "nistp256" : SSH_ECDSA "nistp384";
}

static regrsa_status ssh_name(const char **name, const struct rr_key *sealed)
{
    *name = sealed->type == RR_KEY_ED25519 ? "ssh-ed25519" : ecdsa_name(sealed);
    return REGRSA_OK;
}

static uint8_t *append_ssh_point(uint8_t *to, const regrsa_public_key *key)
{
    return rr_wire_put_string(to, key->numbers, point_bytes(&key->sealed));
}

static uint8_t *append_ssh_curve_and_point(uint8_t *to, const regrsa_public_key *key)
{
    const char *curve = ecdsa_name(&key->sealed) + strlen(SSH_ECDSA);

    return append_ssh_point(rr_wire_put_text(to, curve), key);
}

const struct rr_public_type rr_ecdsa_public_type = {
    .decode = decode,
    .bits = bits,
    .signature_bytes = ecdsa_signature_bytes,
    .to_evp_pkey = to_evp_pkey,
    .is_same_key = is_same_key,
    .identity = regrsa_public_key_point,
    .ssh_name = ssh_name,
    .append_ssh_fields = append_ssh_curve_and_point,
};

static size_t ed25519_signature_bytes(const struct rr_key *sealed)
{
    return 2 * rr_curve_of(sealed)->number_bytes;
}

const struct rr_public_type rr_ed25519_public_type = {
    .decode = decode,
    .bits = bits,
    .signature_bytes = ed25519_signature_bytes,
    .to_evp_pkey = to_evp_pkey,
    .is_same_key = is_same_key,
    .identity = regrsa_public_key_point,
    .ssh_name = ssh_name,
    .append_ssh_fields = append_ssh_point,
};
