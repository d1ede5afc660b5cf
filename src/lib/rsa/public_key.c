// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "public_key.h"

#include "core/rsa/key.h"
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

/* Where n and e lie in regrsa_public_key.numbers, big-endian. */
enum { MODULUS_AT = 0, EXPONENT_AT = RR_MAX_MODULUS_BYTES };

static_assert(EXPONENT_AT + RR_EXPONENT_BYTES <= sizeof(((regrsa_public_key *)0)->numbers),
              "both fit");

static regrsa_status check(const struct rr_key *sealed)
{
    if (rr_rsa(sealed)->pss_hash > RR_LAST_PLAIN_HASH ||
        rr_rsa(sealed)->pss_mgf1_hash > RR_LAST_PLAIN_HASH)
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, "upgrade regrsa, or " RR_HINT_RESTORE,
                            "the sealed key names an unknown hash: it is newer or damaged");
    return REGRSA_OK;
}

static void decode(regrsa_public_key *key)
{
    const struct rr_key *sealed = &key->sealed;

    rr_copy_reversed(key->numbers + MODULUS_AT, rr_key_modulus(sealed),
                     rr_key_modulus_bytes(sealed));
    rr_copy_reversed(key->numbers + EXPONENT_AT, rr_rsa(sealed)->e, RR_EXPONENT_BYTES);
}

static unsigned int bits(const struct rr_key *sealed)
{
    return rr_rsa(sealed)->modulus_bits;
}

/* An OSSL_PARAM is little-endian here, as a sealed key is, and is only read. */
static OSSL_PARAM integer_parameter(const char *name, const uint8_t *bytes, size_t size)
{
    return OSSL_PARAM_construct_BN(name, (uint8_t *)bytes, size);
}

static OSSL_PARAM hash_parameter(const char *name, regrsa_hash hash)
{
    return OSSL_PARAM_construct_utf8_string(name, (char *)regrsa_hash_name(hash), 0);
}

static regrsa_status to_evp_pkey(EVP_PKEY **converted, const struct rr_key *sealed)
{
    const struct rr_rsa_key *rsa = rr_rsa(sealed);
    int min_salt = rsa->pss_min_salt_bytes;
    OSSL_PARAM parameters[6];
    OSSL_PARAM *next = parameters;

    *next++ = integer_parameter(OSSL_PKEY_PARAM_RSA_N, rr_key_modulus(sealed),
                                rr_key_modulus_bytes(sealed));
    *next++ = integer_parameter(OSSL_PKEY_PARAM_RSA_E, rsa->e, sizeof(rsa->e));
    if (rsa->usage == RR_USAGE_PSS_RESTRICTED) {
        *next++ = hash_parameter(OSSL_PKEY_PARAM_RSA_DIGEST, rsa->pss_hash);
        *next++ = hash_parameter(OSSL_PKEY_PARAM_RSA_MGF1_DIGEST, rsa->pss_mgf1_hash);
        *next++ = OSSL_PARAM_construct_int(OSSL_PKEY_PARAM_RSA_PSS_SALTLEN, &min_salt);
    }
    *next = OSSL_PARAM_construct_end();

    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(
        rr_crypto_library(), rsa->usage == RR_USAGE_ANY ? "RSA" : "RSA-PSS", NULL);
    const bool ok = context && EVP_PKEY_fromdata_init(context) > 0 &&
                    EVP_PKEY_fromdata(context, converted, EVP_PKEY_PUBLIC_KEY, parameters) > 0;
    EVP_PKEY_CTX_free(context);
    return ok ? REGRSA_OK : rr_fail_libcrypto("take the key");
}

static regrsa_status ssh_name(const char **name, const struct rr_key *sealed)
{
    if (rr_rsa(sealed)->usage != RR_USAGE_ANY)
        return rr_fail(REGRSA_ERR_KEY_USAGE, "an RSA-PSS key has no SSH form");
    *name = "ssh-rsa";
    return REGRSA_OK;
}

static uint8_t *append_ssh_fields(uint8_t *to, const regrsa_public_key *key)
{
    size_t length;
    const uint8_t *integer = regrsa_public_key_exponent(key, &length);

    to = rr_wire_put_integer(to, integer, length);
    integer = regrsa_public_key_modulus(key, &length);
    return rr_wire_put_integer(to, integer, length);
}

static bool has_number(const EVP_PKEY *key, const char *name, const uint8_t *bytes, size_t size)
{
    uint8_t theirs[REGRSA_MAX_KEY_SIZE];
    BIGNUM *number = NULL;
    const bool same = key && EVP_PKEY_get_bn_param(key, name, &number) &&
                      BN_bn2binpad(number, theirs, (int)size) > 0 && !memcmp(theirs, bytes, size);

    BN_free(number);
    return same;
}

/* Not EVP_PKEY_eq(), since a certificate may say RSA where the key says RSA-PSS. */
static bool is_same_key(const EVP_PKEY *other, const regrsa_public_key *key)
{
    size_t n_size;
    size_t e_size;
    const uint8_t *n = regrsa_public_key_modulus(key, &n_size);
    const uint8_t *e = regrsa_public_key_exponent(key, &e_size);

    return has_number(other, OSSL_PKEY_PARAM_RSA_N, n, n_size) &&
           has_number(other, OSSL_PKEY_PARAM_RSA_E, e, e_size);
}

const struct rr_public_type rr_rsa_public_type = {
    .check = check,
    .decode = decode,
    .bits = bits,
    .signature_bytes = rr_key_modulus_bytes,
    .to_evp_pkey = to_evp_pkey,
    .is_same_key = is_same_key,
    .identity = regrsa_public_key_modulus,
    .ssh_name = ssh_name,
    .append_ssh_fields = append_ssh_fields,
};

const uint8_t *regrsa_public_key_modulus(const regrsa_public_key *public_key, size_t *length)
{
    *length = public_key->sealed.type == RR_KEY_RSA ? rr_key_modulus_bytes(&public_key->sealed) : 0;
    return public_key->numbers + MODULUS_AT;
}

const uint8_t *regrsa_public_key_exponent(const regrsa_public_key *public_key, size_t *length)
{
    const uint8_t *exponent = public_key->numbers + EXPONENT_AT;
    size_t zeros = public_key->sealed.type == RR_KEY_RSA ? 0 : RR_EXPONENT_BYTES;

    while (zeros < RR_EXPONENT_BYTES && exponent[zeros] == 0)
        zeros++;
    *length = RR_EXPONENT_BYTES - zeros;
    return exponent + zeros;
}

static_assert((int)RR_USAGE_PSS == (int)REGRSA_USAGE_PSS &&
                  (int)RR_USAGE_PSS_RESTRICTED == (int)REGRSA_USAGE_PSS_RESTRICTED,
              "a sealed key stores the public numbers");

regrsa_key_usage regrsa_public_key_usage(const regrsa_public_key *public_key, regrsa_hash *hash,
                                         regrsa_hash *mgf1_hash, size_t *min_salt_len)
{
    const struct rr_rsa_key *rsa = rr_rsa(&public_key->sealed);

    if (public_key->sealed.type != RR_KEY_RSA)
        return REGRSA_USAGE_ANY;
    if (rsa->usage == RR_USAGE_PSS_RESTRICTED) {
        if (hash)
            *hash = rsa->pss_hash;
        if (mgf1_hash)
            *mgf1_hash = rsa->pss_mgf1_hash;
        if (min_salt_len)
            *min_salt_len = rsa->pss_min_salt_bytes;
    }
    return rsa->usage;
}
