// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A public key in other programs' formats. */
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/base/text.h"
#include "lib/pem/armour.h"
#include "public_type.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/x509.h>

regrsa_status rr_encode_key_info(const regrsa_public_key *key, uint8_t der[REGRSA_MAX_ENCODED_SIZE],
                                 size_t *size)
{
    EVP_PKEY *converted = NULL;

    RR_TRY(rr_crypto_start());
    ERR_set_mark();

    regrsa_status status = rr_public_type_of(&key->sealed)->to_evp_pkey(&converted, &key->sealed);
    if (status == REGRSA_OK) {
        const int length = i2d_PUBKEY(converted, &der);

        *size = (size_t)length;
        status = length > 0 ? REGRSA_OK : rr_fail_libcrypto("encode the key");
    }
    EVP_PKEY_free(converted);
    ERR_pop_to_mark();
    return status;
}

static regrsa_status encode_ssh(const regrsa_public_key *key, uint8_t line[REGRSA_MAX_ENCODED_SIZE],
                                size_t *size)
{
    const struct rr_public_type *type = rr_public_type_of(&key->sealed);
    uint8_t blob[2 * REGRSA_MAX_KEY_SIZE];
    const char *name = NULL;

    RR_TRY(type->ssh_name(&name, &key->sealed));

    uint8_t *end = rr_wire_put_text(blob, name);
    end = type->append_ssh_fields(end, key);

    uint8_t *text = mempcpy(line, name, strlen(name));
    *text++ = ' ';
    text += EVP_EncodeBlock(text, blob, (int)(end - blob));
    *text++ = '\n';
    *size = (size_t)(text - line);
    return REGRSA_OK;
}

regrsa_status regrsa_public_key_encode(const regrsa_public_key *public_key, uint8_t *out,
                                       size_t out_cap, size_t *out_len, regrsa_public_format format)
{
    RR_KEEP_HOST_STATE;
    uint8_t encoded[REGRSA_MAX_ENCODED_SIZE];
    size_t size = 0;

    if (!public_key || !out || !out_len)
        return rr_fail_null();
    if (format < REGRSA_PUBLIC_PEM || format > REGRSA_PUBLIC_SSH)
        return rr_fail(REGRSA_ERR_ARGUMENT, "unknown public key format %d", (int)format);
    RR_TRY(format == REGRSA_PUBLIC_SSH ? encode_ssh(public_key, encoded, &size)
                                       : rr_encode_key_info(public_key, encoded, &size));
    if (format == REGRSA_PUBLIC_PEM)
        return rr_armour(out, out_cap, out_len, encoded, size, "PUBLIC KEY");
    RR_TRY(rr_check_capacity(out_cap, size));
    memcpy(out, encoded, size);
    *out_len = size;
    return REGRSA_OK;
}

regrsa_status regrsa_public_key_fingerprint(const regrsa_public_key *public_key,
                                            char text[REGRSA_FINGERPRINT_SIZE])
{
    RR_KEEP_HOST_STATE;
    uint8_t der[REGRSA_MAX_ENCODED_SIZE];
    struct rr_bytes encoded = {der, 0};
    uint8_t digest[RR_SHA256_BYTES];

    if (!public_key || !text)
        return rr_fail_null();
    RR_TRY(rr_encode_key_info(public_key, der, &encoded.size));
    RR_TRY(rr_digest(digest, REGRSA_HASH_SHA256, &encoded, 1));
    rr_format_hex(text, digest, sizeof(digest));
    return REGRSA_OK;
}
