// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Decryption of what the same key encrypted in OpenSSL's default provider.
#include "site.h"

#include <openssl/prov_ssl.h>

namespace provider_test
{
namespace
{

class Decrypting : public WithKey
{
protected:
    Bytes encrypt(const Options &options, const Bytes &input) const
    {
        const Output made =
            run(EVP_PKEY_encrypt, begin_ordinary(ordinary, EVP_PKEY_encrypt_init, options), input);
        EXPECT_TRUE(made.ok);
        return made.bytes;
    }

    Output decrypt(const Options &options, const Bytes &input) const
    {
        return run(EVP_PKEY_decrypt, app.begin(key, EVP_PKEY_decrypt_init, options), input);
    }

    Output premaster(const Bytes &input, unsigned int client, unsigned int negotiated) const
    {
        int padding = RSA_PKCS1_WITH_TLS_PADDING;
        const OSSL_PARAM params[] = {
            OSSL_PARAM_construct_int(OSSL_ASYM_CIPHER_PARAM_PAD_MODE, &padding),
            OSSL_PARAM_construct_uint(OSSL_ASYM_CIPHER_PARAM_TLS_CLIENT_VERSION, &client),
            OSSL_PARAM_construct_uint(OSSL_ASYM_CIPHER_PARAM_TLS_NEGOTIATED_VERSION, &negotiated),
            OSSL_PARAM_construct_end()};
        const Operation operation = app.begin(key, EVP_PKEY_decrypt_init);
        EXPECT_GT(EVP_PKEY_CTX_set_params(operation.get(), params), 0);
        ERR_clear_error();
        return run(EVP_PKEY_decrypt, operation, input);
    }

    Bytes badly_padded(uint8_t filler) const { return encrypt(raw, Bytes(256, filler)); }

    const Options raw{"rsa_padding_mode:none"};
    const Bytes message{'a', 't', 't', 'a', 'c', 'k', 0, 1};
    const Output success{true, message};
};

TEST_F(Decrypting, OaepPassesOnTheHashTheMgf1HashAndTheLabel)
{
    const std::string oaep = "rsa_padding_mode:oaep";
    const Options variants[] = {
        {oaep},
        {oaep, "rsa_oaep_md:SHA256"},
        {oaep, "rsa_mgf1_md:SHA256"},
        {oaep, "rsa_oaep_md:SHA256", "rsa_mgf1_md:SHA1"},
        {oaep, "rsa_oaep_md:SHA512", "rsa_mgf1_md:SHA384", "rsa_oaep_label:00ff00"},
        {oaep, "rsa_oaep_md:SHA512", "rsa_mgf1_md:SHA384", "rsa_oaep_label:00ff01"},
    };
    for (const Options &sender : variants) {
        const Bytes ciphertext = encrypt(sender, message);
        for (const Options &receiver : variants)
            EXPECT_EQ(decrypt(receiver, ciphertext), sender == receiver ? success : Output{});
    }
    EXPECT_TRUE(error_says("decryption failed"));
}

TEST_F(Decrypting, ACopiedContextKeepsItsSettings)
{
    const Options options{"rsa_padding_mode:oaep", "rsa_oaep_md:SHA256"};
    const Operation copy(EVP_PKEY_CTX_dup(app.begin(key, EVP_PKEY_decrypt_init, options).get()));
    EXPECT_EQ(run(EVP_PKEY_decrypt, copy, encrypt(options, message)), success);
}

TEST_F(Decrypting, RawAndPkcs1)
{
    EXPECT_EQ(decrypt({}, encrypt({}, message)), success);
    EXPECT_EQ(decrypt(raw, badly_padded(3)), (Output{true, Bytes(256, 3)}));
    EXPECT_EQ(decrypt(raw, {2}),
              run(EVP_PKEY_decrypt, begin_ordinary(ordinary, EVP_PKEY_decrypt_init, raw), {2}));
    EXPECT_FALSE(decrypt(raw, Bytes(257, 0)).ok);
    EXPECT_FALSE(decrypt({}, Bytes(256, 0xff)).ok);
}

TEST_F(Decrypting, ASealedKeyEncryptsToo)
{
    const Options options{"rsa_padding_mode:oaep", "rsa_oaep_label:aa"};
    const Output made =
        run(EVP_PKEY_encrypt, app.begin(key, EVP_PKEY_encrypt_init, options), message);
    EXPECT_EQ(
        run(EVP_PKEY_decrypt, begin_ordinary(ordinary, EVP_PKEY_decrypt_init, options), made.bytes),
        success);
}

TEST_F(Decrypting, ImplicitRejectionIsOnUnlessTurnedOff)
{
    const Bytes bad = badly_padded(1);
    ERR_clear_error();
    const Output synthetic = decrypt({}, bad);
    EXPECT_TRUE(synthetic.ok);
    EXPECT_EQ(ERR_peek_error(), 0U);
    EXPECT_EQ(decrypt({"implicit-rejection:1"}, bad), synthetic);
    EXPECT_NE(decrypt({}, badly_padded(2)), synthetic);
#ifdef OSSL_ASYM_CIPHER_PARAM_IMPLICIT_REJECTION
    EXPECT_EQ(run(EVP_PKEY_decrypt, begin_ordinary(ordinary, EVP_PKEY_decrypt_init), bad),
              synthetic);
    EXPECT_FALSE(decrypt({"rsa_pkcs1_implicit_rejection:0"}, bad).ok);
#endif

    EXPECT_FALSE(decrypt({"implicit-rejection:0"}, bad).ok);
    EXPECT_TRUE(error_says("decryption failed"));
    EXPECT_EQ(decrypt({"implicit-rejection:0"}, encrypt({}, message)), success);
}

TEST_F(Decrypting, APremasterSecretOfEitherVersionComesThrough)
{
    Bytes secret(48, 0x77);
    secret[0] = 3;
    secret[1] = 2;
    const Bytes ciphertext = encrypt({}, secret);
    EXPECT_EQ(premaster(ciphertext, TLS1_1_VERSION, 0), (Output{true, secret}));
    EXPECT_EQ(premaster(ciphertext, TLS1_2_VERSION, TLS1_1_VERSION), (Output{true, secret}));
    EXPECT_FALSE(premaster(ciphertext, 0, 0).ok);
}

TEST_F(Decrypting, ABadPremasterSecretGivesRandomBytesAndSuccess)
{
    for (const Bytes &bad : {badly_padded(3), encrypt({}, Bytes(47, 3)), encrypt({}, Bytes(49, 3)),
                             encrypt({}, Bytes(48, 4))}) {
        const Output first = premaster(bad, TLS1_2_VERSION, TLS1_VERSION);
        EXPECT_TRUE(first.ok);
        EXPECT_EQ(first.bytes.size(), 48U);
        EXPECT_EQ(ERR_peek_error(), 0U);
        EXPECT_NE(premaster(bad, TLS1_2_VERSION, TLS1_VERSION), first);
    }
}

} // namespace
} // namespace provider_test
