// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "wrapping.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"

#include <openssl/evp.h>

regrsa_status rr_derive(uint8_t block[RR_BLOCK_BYTES], const uint8_t *master_key,
                        const uint8_t parameter[RR_PARAMETER_BYTES], enum rr_purpose purpose)
{
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    int size;

    memcpy(block, parameter, RR_PARAMETER_BYTES);
    block[RR_PARAMETER_BYTES] = (uint8_t)purpose;

    const bool ok = context &&
                    EVP_EncryptInit_ex2(context, rr_aes_256_ecb(), master_key, NULL, NULL) &&
                    EVP_EncryptUpdate(context, block, &size, block, RR_BLOCK_BYTES);
    EVP_CIPHER_CTX_free(context);
    return ok ? REGRSA_OK : rr_fail_libcrypto("run AES");
}

regrsa_status rr_derive_check_value(uint8_t check_value[RR_BLOCK_BYTES], const uint8_t *master_key)
{
    static const uint8_t no_parameter[RR_PARAMETER_BYTES];

    return rr_derive(check_value, master_key, no_parameter, RR_PURPOSE_CHECK_VALUE);
}

regrsa_status rr_check_master_key(const uint8_t *master_key,
                                  const uint8_t check_value[RR_BLOCK_BYTES])
{
    uint8_t derived[RR_BLOCK_BYTES];

    RR_TRY(rr_derive_check_value(derived, master_key));
    if (memcmp(derived, check_value, sizeof(derived)) != 0)
        return rr_fail(REGRSA_ERR_FAULT, "the master key does not match its check value");
    return REGRSA_OK;
}

/* Runs GCM up to its tag; NULL on failure. */
static EVP_CIPHER_CTX *run_gcm(uint8_t *out, const uint8_t *in, size_t size, struct rr_bytes header,
                               const uint8_t *key, bool encrypt)
{
    static const uint8_t zero_iv[RR_BLOCK_BYTES];
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    int done;

    if (context && EVP_CipherInit_ex2(context, rr_aes_256_gcm(), key, zero_iv, encrypt, NULL) &&
        EVP_CipherUpdate(context, NULL, &done, header.data, (int)header.size) &&
        EVP_CipherUpdate(context, out, &done, in, (int)size))
        return context;
    EVP_CIPHER_CTX_free(context);
    return NULL;
}

regrsa_status rr_seal_record(void *record, size_t header_size, const uint8_t *plaintext,
                             size_t size, const uint8_t key[RR_AES_KEY_BYTES])
{
    uint8_t *ciphertext = (uint8_t *)record + header_size;
    uint8_t *tag = ciphertext + size;
    EVP_CIPHER_CTX *context =
        run_gcm(ciphertext, plaintext, size, (struct rr_bytes){record, header_size}, key, true);
    int done;
    const bool ok = context && EVP_EncryptFinal_ex(context, tag, &done) &&
                    EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, RR_TAG_BYTES, tag) > 0;

    EVP_CIPHER_CTX_free(context);
    return ok ? REGRSA_OK : rr_fail_libcrypto("run AES-GCM");
}

regrsa_status rr_open_record(const void *record, size_t header_size, uint8_t *plaintext,
                             size_t size, const uint8_t key[RR_AES_KEY_BYTES])
{
    const uint8_t *ciphertext = (const uint8_t *)record + header_size;
    EVP_CIPHER_CTX *context =
        run_gcm(plaintext, ciphertext, size, (struct rr_bytes){record, header_size}, key, false);
    uint8_t tag[RR_TAG_BYTES];
    int done;

    if (!context)
        return rr_fail_libcrypto("run AES-GCM");
    memcpy(tag, ciphertext + size, sizeof(tag));

    const bool ok = EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, sizeof(tag), tag) > 0 &&
                    EVP_DecryptFinal_ex(context, tag, &done);
    EVP_CIPHER_CTX_free(context);
    if (!ok)
        rr_wipe(plaintext, size);
    return ok ? REGRSA_OK : REGRSA_ERR_ALTERED;
}
