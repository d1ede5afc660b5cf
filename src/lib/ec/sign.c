// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "sign.h"

#include "core/ec/request.h"
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/key/key.h"
#include "lib/key/public_type.h"

#include <openssl/asn1.h>
#include <openssl/evp.h>
#include <regrsa_ec.h>

static_assert(REGRSA_ECDSA_MAX_DIGEST_SIZE == RR_ECDSA_MAX_DIGEST_BYTES &&
                  REGRSA_ED25519_MAX_MESSAGE_SIZE == RR_ED25519_MAX_MESSAGE_BYTES,
              "the limits are core's");

regrsa_status rr_ec_signing_request(struct rr_request *request, const struct rr_key *sealed,
                                    uint8_t signature[RR_EC_MAX_SIGNATURE_BYTES],
                                    const uint8_t *input, size_t input_size)
{
    const struct rr_curve *curve = rr_curve_of(sealed);

    if (curve->signing == RR_ED25519_SIGN && input_size > RR_ED25519_MAX_MESSAGE_BYTES)
        return rr_fail_hint(REGRSA_ERR_LIMIT, "sign a list of checksums instead, or use ECDSA",
                            "the message is longer than the %d MiB that an Ed25519 key signs",
                            RR_ED25519_MAX_MESSAGE_BYTES >> 20);
    if (curve->signing == RR_ECDSA_SIGN &&
        (input_size == 0 || input_size > RR_ECDSA_MAX_DIGEST_BYTES))
        return rr_fail(REGRSA_ERR_INPUT,
                       "the digest has the wrong length: %zu bytes, where ECDSA takes 1 to %d",
                       input_size, RR_ECDSA_MAX_DIGEST_BYTES);
    *request = (struct rr_request){.key = sealed,
                                   .operation = curve->signing,
                                   .input = input,
                                   .input_size = input_size,
                                   .output_size = 2 * curve->number_bytes};
    request->output = signature;
    return REGRSA_OK;
}

/* Makes an ECDSA signature's r and s. */
static regrsa_status sign_digest(const regrsa_key *key, struct rr_request *request,
                                 uint8_t pair[RR_EC_MAX_SIGNATURE_BYTES], const uint8_t *digest,
                                 size_t digest_len)
{
    const struct rr_key *sealed = &key->public_half.sealed;
    const struct rr_curve *curve = rr_curve_of(sealed);

    if (!curve || curve->signing != RR_ECDSA_SIGN)
        return rr_refuse_key_type(sealed, "make ECDSA signatures");
    RR_TRY(rr_ec_signing_request(request, sealed, pair, digest, digest_len));
    return rr_key_run(key, *request);
}

regrsa_status regrsa_sign_ecdsa_raw(const regrsa_key *key, uint8_t *sig, size_t sig_cap,
                                    size_t *sig_len, const uint8_t *digest, size_t digest_len)
{
    uint8_t pair[RR_EC_MAX_SIGNATURE_BYTES];
    struct rr_request request = {0};

    if (!key || !sig || !sig_len || (!digest && digest_len))
        return rr_fail_null();
    RR_TRY(sign_digest(key, &request, pair, digest, digest_len));
    RR_TRY(rr_check_capacity(sig_cap, request.output_size));
    memcpy(sig, pair, request.output_size);
    *sig_len = request.output_size;
    return REGRSA_OK;
}

/* Not with libcrypto, whose encoder allocates several times for each signature. */
static uint8_t *append_integer(uint8_t *to, const uint8_t *number, size_t size)
{
    for (; size > 1 && *number == 0; size--)
        number++;

    const bool needs_sign_byte = *number & 0x80;
    *to++ = V_ASN1_INTEGER;
    *to++ = (uint8_t)(size + needs_sign_byte);
    if (needs_sign_byte)
        *to++ = 0;
    return mempcpy(to, number, size);
}

static size_t encode_pair(uint8_t *der, const struct rr_request *request)
{
    const size_t width = request->output_size / 2;
    uint8_t *content = der + 2;
    const uint8_t *end = append_integer(append_integer(content, request->output, width),
                                        request->output + width, width);

    der[0] = V_ASN1_CONSTRUCTED | V_ASN1_SEQUENCE;
    der[1] = (uint8_t)(end - content);
    return (size_t)(end - der);
}

static bool verifies_as_ecdsa(EVP_PKEY *key, const struct rr_request *request)
{
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(rr_crypto_library(), key, NULL);
    uint8_t der[2 * RR_EC_MAX_SIGNATURE_BYTES];
    const bool is_valid = context && EVP_PKEY_verify_init(context) > 0 &&
                          EVP_PKEY_verify(context, der, encode_pair(der, request), request->input,
                                          request->input_size) == 1;

    EVP_PKEY_CTX_free(context);
    return is_valid;
}

static bool verifies_as_ed25519(EVP_PKEY *key, const struct rr_request *request)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    const bool is_valid =
        context &&
        EVP_DigestVerifyInit_ex(context, NULL, NULL, rr_crypto_library(), NULL, key, NULL) > 0 &&
        EVP_DigestVerify(context, request->output, request->output_size, request->input,
                         request->input_size) == 1;

    EVP_MD_CTX_free(context);
    return is_valid;
}

regrsa_status rr_ec_verify_result(const struct rr_request *request)
{
    EVP_PKEY *key = NULL;

    RR_TRY(rr_public_type_of(request->key)->to_evp_pkey(&key, request->key));

    const bool is_valid = request->operation == RR_ECDSA_SIGN ? verifies_as_ecdsa(key, request)
                                                              : verifies_as_ed25519(key, request);
    EVP_PKEY_free(key);
    return is_valid ? REGRSA_OK
                    : rr_fail(REGRSA_ERR_FAULT, "the sealed key's signature does not verify");
}

regrsa_status regrsa_sign_ecdsa(const regrsa_key *key, uint8_t *sig, size_t sig_cap,
                                size_t *sig_len, const uint8_t *digest, size_t digest_len)
{
    uint8_t pair[RR_EC_MAX_SIGNATURE_BYTES];
    struct rr_request request = {0};

    if (!key || !sig || !sig_len || (!digest && digest_len))
        return rr_fail_null();
    RR_TRY(sign_digest(key, &request, pair, digest, digest_len));
    /* For the longest, so that a small buffer fails every time. */
    RR_TRY(rr_check_capacity(sig_cap, regrsa_key_size(key)));
    *sig_len = encode_pair(sig, &request);
    return REGRSA_OK;
}

regrsa_status regrsa_sign_ed25519(const regrsa_key *key, uint8_t *sig, size_t sig_cap,
                                  const uint8_t *message, size_t message_len)
{
    uint8_t signature[RR_EC_MAX_SIGNATURE_BYTES];
    struct rr_request request;

    if (!key || !sig || (!message && message_len))
        return rr_fail_null();

    const struct rr_key *sealed = &key->public_half.sealed;
    if (sealed->type != RR_KEY_ED25519)
        return rr_refuse_key_type(sealed, "make Ed25519 signatures");
    RR_TRY(rr_check_capacity(sig_cap, REGRSA_ED25519_SIGNATURE_SIZE));
    RR_TRY(rr_ec_signing_request(&request, sealed, signature, message, message_len));
    RR_TRY(rr_key_run(key, request));
    memcpy(sig, signature, REGRSA_ED25519_SIGNATURE_SIZE);
    return REGRSA_OK;
}
