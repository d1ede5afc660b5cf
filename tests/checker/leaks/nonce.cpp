// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "nonce.h"

#include "support/basics.h"

#include <algorithm>
#include <memory>
#include <openssl/evp.h>

namespace checker
{

std::vector<uint8_t> expected_nonce(const Step &step)
{
    const rr_work &work = *step.work;
    const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owner(
        EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
    EVP_CIPHER_CTX *cipher = owner.get();
    const auto seed_key = derive_block(work.master_key, RR_PURPOSE_SEED_KEY, work.seed);
    const uint8_t zero_iv[12] = {};
    std::vector<uint8_t> file_key, block(RR_BLOCK_BYTES);
    const rr_curve *curve = rr_curve_of(step.key);
    const int input_bytes =
        2 * (curve ? static_cast<int>(curve->number_bytes) : rr_rsa(step.key)->prime_bytes);
    int size = 0;

    for (const rr_purpose half : {RR_PURPOSE_FILE_KEY_LOW, RR_PURPOSE_FILE_KEY_HIGH})
        std::ranges::copy(derive_block(work.master_key, half, step.key->salt),
                          std::back_inserter(file_key));
    support::require(
        EVP_EncryptInit(cipher, EVP_aes_256_gcm(), file_key.data(), zero_iv) &&
            EVP_EncryptUpdate(cipher, nullptr, &size, work.seed, sizeof(work.seed)) &&
            EVP_EncryptUpdate(cipher, nullptr, &size, work.input, input_bytes) &&
            EVP_EncryptFinal(cipher, block.data(), &size) &&
            EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, RR_BLOCK_BYTES, block.data()) &&
            EVP_EncryptInit(cipher, EVP_aes_128_ecb(), seed_key.data(), nullptr) &&
            EVP_EncryptUpdate(cipher, block.data(), &size, block.data(), RR_BLOCK_BYTES),
        "derive a nonce");
    return block;
}

} // namespace checker
