// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Follows asm/seal under the leak checker. Its input is in the clear already, so what it must keep
// is the master key and whatever comes from that. It may store only what OpenSSL computes here.
#include "interpreted_test.h"
#include "leaks/leak_checker.h"

#include <memory>
#include <openssl/evp.h>

extern "C" {
#include "core/seal.h"
}

namespace checker
{
namespace
{

using Cipher = std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)>;

rr_key *as_key(Bytes &bytes)
{
    return reinterpret_cast<rr_key *>(bytes.data());
}

Bytes sealed_by_openssl(Bytes key, const MasterKey &master_key)
{
    const Cipher cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
    const auto public_bytes = static_cast<int>(rr_key_public_bytes(as_key(key)));
    const auto secret_bytes = static_cast<int>(rr_key_secret_bytes(as_key(key)));
    const uint8_t zero_iv[RR_BLOCK_BYTES] = {};
    uint8_t seed[RR_PARAMETER_BYTES];
    uint8_t *secrets = &key[public_bytes];
    Bytes chain(public_bytes + secret_bytes), file_key;
    int size = 0;

    draw_same_seed(seed, sizeof(seed));
    const auto salt_key = derive_block(master_key.data(), RR_PURPOSE_SALT_KEY, seed);
    support::require(EVP_EncryptInit(cipher.get(), EVP_aes_128_cbc(), salt_key.data(), zero_iv) &&
                         EVP_EncryptUpdate(cipher.get(), chain.data(), &size, key.data(),
                                           public_bytes + secret_bytes),
                     "derive a salt");
    std::copy_n(chain.end() - RR_BLOCK_BYTES, RR_PARAMETER_BYTES, as_key(key)->salt);

    for (const rr_purpose half : {RR_PURPOSE_FILE_KEY_LOW, RR_PURPOSE_FILE_KEY_HIGH})
        std::ranges::copy(derive_block(master_key.data(), half, as_key(key)->salt),
                          std::back_inserter(file_key));
    support::require(
        EVP_EncryptInit(cipher.get(), EVP_aes_256_gcm(), file_key.data(), zero_iv) &&
            EVP_EncryptUpdate(cipher.get(), nullptr, &size, key.data(), public_bytes) &&
            EVP_EncryptUpdate(cipher.get(), secrets, &size, secrets, secret_bytes) &&
            EVP_EncryptFinal(cipher.get(), chain.data(), &size) &&
            EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_AEAD_GET_TAG, RR_TAG_BYTES,
                                secrets + secret_bytes),
        "seal a key");
    return key;
}

// The parameter is the prefix of the build's symbols.
class InterpretedSealing : public testing::TestWithParam<std::string>
{
protected:
    static rr_engine build()
    {
        rr_engine engine = rr_sealing_engine;

        engine.step = reinterpret_cast<rr_step_function *>(symbol_address(GetParam() + "_step"));
        engine.exit_offset =
            reinterpret_cast<const uint32_t *>(symbol_address(GetParam() + "_exit_offset"));
        return engine;
    }

    // The engine takes any bytes for the secrets, so a sealed key's ciphertext will do.
    InterpretedSealing()
    {
        std::ranges::fill(as_key(clear)->salt, 0);
        checker.publishable.sealed_key = sealed_by_openssl(clear, subject.master_key);
        runner.draw_nonce = draw_same_seed;
    }

    rr_status seal() { return rr_seal_key(&runner, &subject.work, sealed.data(), as_key(clear)); }

    Subject subject{class_bits[0], class_bits[0], 65537};
    Bytes clear = subject.sealed_key;
    Bytes sealed = Bytes(clear.size());
    LeakChecker checker{build(), false};
    uint64_t abandon_after = LeakChecker::never; // in the next step only
    Runner runner{subject.master_key, [this](const Step &step) {
                      return checker.run_step(step,
                                              std::exchange(abandon_after, LeakChecker::never));
                  }};
};

TEST_P(InterpretedSealing, LeaksNothing)
{
    EXPECT_EQ(seal(), RR_OK);
    EXPECT_EQ(sealed, checker.publishable.sealed_key);

    runner.check_value[0] ^= 1;
    checker.publishable = {};
    EXPECT_EQ(seal(), RR_ERR_NO_KEY);
}

TEST_P(InterpretedSealing, SurvivesAbandonment)
{
    ASSERT_EQ(seal(), RR_OK);
    const uint64_t length = checker.statistics.longest_step;

    for (uint64_t point = 0; point < length; point += support::count(499, 7)) {
        abandon_after = point;
        ASSERT_EQ(seal(), RR_OK) << point;
        ASSERT_EQ(sealed, checker.publishable.sealed_key) << point;
    }
}

TEST_P(InterpretedSealing, ControlAnyOtherSaltCiphertextOrTagIsCaught)
{
    Bytes &expected = checker.publishable.sealed_key;

    for (const size_t at :
         {offsetof(rr_key, salt), rr_key_public_bytes(as_key(clear)), clear.size() - 1}) {
        expected[at] ^= 1;
        EXPECT_THROW(seal(), Violation) << at;
        expected[at] ^= 1;
    }
}

INSTANTIATE_TEST_SUITE_P(, InterpretedSealing, testing::Values("rr_seal", "kernel_rr_seal"),
                         [](const auto &prefix) { return prefix.param; });

} // namespace
} // namespace checker
