// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Signatures, decryptions and digests, with OpenSSL as the reference.
#include "token.h"

#include <openssl/err.h>
#include <openssl/rsa.h>

namespace pkcs11_test
{
namespace
{

using Operations = Token;
using Options = std::vector<std::pair<std::string, std::string>>;

const struct Family {
    const char *name;
    CK_MECHANISM_TYPE digest, pkcs1, pss;
    CK_RSA_PKCS_MGF_TYPE mgf;
} families[] = {
    {"SHA1", CKM_SHA_1, CKM_SHA1_RSA_PKCS, CKM_SHA1_RSA_PKCS_PSS, CKG_MGF1_SHA1},
    {"SHA224", CKM_SHA224, CKM_SHA224_RSA_PKCS, CKM_SHA224_RSA_PKCS_PSS, CKG_MGF1_SHA224},
    {"SHA256", CKM_SHA256, CKM_SHA256_RSA_PKCS, CKM_SHA256_RSA_PKCS_PSS, CKG_MGF1_SHA256},
    {"SHA384", CKM_SHA384, CKM_SHA384_RSA_PKCS, CKM_SHA384_RSA_PKCS_PSS, CKG_MGF1_SHA384},
    {"SHA512", CKM_SHA512, CKM_SHA512_RSA_PKCS, CKM_SHA512_RSA_PKCS_PSS, CKG_MGF1_SHA512},
};

const Bytes message{'h', 'e', 'l', 'l', 'o', 0, 1};

Bytes digest_of_message(const char *hash)
{
    Bytes digest(EVP_MAX_MD_SIZE);
    size_t size = 0;
    EVP_Q_digest(nullptr, hash, nullptr, message.data(), message.size(), digest.data(), &size);
    digest.resize(size);
    return digest;
}

std::shared_ptr<EVP_PKEY_CTX> reference(int (*init)(EVP_PKEY_CTX *), const Options &options)
{
    std::shared_ptr<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new(specimens().web.openssl.get(), nullptr),
                                          EVP_PKEY_CTX_free);
    EXPECT_EQ(init(context.get()), 1);
    for (const auto &[name, value] : options)
        EXPECT_GT(EVP_PKEY_CTX_ctrl_str(context.get(), name.c_str(), value.c_str()), 0) << name;
    return context;
}

bool openssl_accepts(const Options &options, const Output &made, const Bytes &digest)
{
    return EVP_PKEY_verify(reference(EVP_PKEY_verify_init, options).get(), made.bytes.data(),
                           made.bytes.size(), digest.data(), digest.size()) == 1;
}

Bytes encrypted_message(const Options &options)
{
    Bytes ciphertext(256);
    size_t size = ciphertext.size();
    EXPECT_EQ(EVP_PKEY_encrypt(reference(EVP_PKEY_encrypt_init, options).get(), ciphertext.data(),
                               &size, message.data(), message.size()),
              1);
    return ciphertext;
}

TEST_F(Operations, EveryHashSignsWithBothPaddings)
{
    for (const Family &hash : families) {
        SCOPED_TRACE(hash.name);
        const Bytes digest = digest_of_message(hash.name);
        EXPECT_TRUE(
            openssl_accepts({{"digest", hash.name}}, sign(plain(hash.pkcs1), message), digest));
        for (const Family &mgf : families) {
            for (const CK_ULONG salt : {0UL, digest.size(), 254 - digest.size()}) {
                const CK_RSA_PKCS_PSS_PARAMS pss{hash.digest, mgf.mgf, salt};
                const Options options{{"rsa_padding_mode", "pss"},
                                      {"digest", hash.name},
                                      {"rsa_mgf1_md", mgf.name},
                                      {"rsa_pss_saltlen", std::to_string(salt)}};
                EXPECT_TRUE(openssl_accepts(options, sign(with(hash.pss, pss), message), digest));
                EXPECT_TRUE(
                    openssl_accepts(options, sign(with(CKM_RSA_PKCS_PSS, pss), digest), digest));
            }
        }
    }
}

TEST_F(Operations, SignsWithoutAHashOrWithoutPadding)
{
    for (const Bytes &input : {message, Bytes(245, 0xff)})
        EXPECT_TRUE(openssl_accepts({}, sign(plain(CKM_RSA_PKCS), input), input));
    Bytes two(129);
    two.back() = 2;
    EXPECT_EQ(sign(plain(CKM_RSA_X_509), {2}, "bare").bytes, specimens().bare.private_raw(two));
}

TEST_F(Operations, PartsGiveTheSameAsTheWhole)
{
    Bytes input = message;
    for (const Family &hash : families) {
        for (CK_MECHANISM signing : {plain(hash.pkcs1), plain(CKM_RSA_PKCS)}) {
            const Output expected = sign(signing, message);
            CK_MECHANISM hashing = plain(hash.digest);
            ASSERT_EQ(p11->C_SignInit(session, &signing, find(CKO_PRIVATE_KEY, "web")), CKR_OK);
            ASSERT_EQ(p11->C_DigestInit(session, &hashing), CKR_OK);
            for (const auto &[update, final, result] :
                 {std::tuple{p11->C_SignUpdate, p11->C_SignFinal, expected.bytes},
                  {p11->C_DigestUpdate, p11->C_DigestFinal, digest_of_message(hash.name)}}) {
                CK_ULONG length = 0;
                EXPECT_EQ(update(session, input.data(), 2), CKR_OK);
                EXPECT_EQ(update(session, nullptr, 0), CKR_OK);
                EXPECT_EQ(update(session, &input[2], input.size() - 2), CKR_OK);
                ASSERT_EQ(final(session, nullptr, &length), CKR_OK);
                Bytes output(length);
                EXPECT_EQ(final(session, output.data(), &length), CKR_OK);
                EXPECT_EQ(output, result);
            }
        }
    }
}

TEST_F(Operations, OnlyAQuestionOfLengthKeepsThemAlive)
{
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    for (auto [init, run, mechanism, input, expected] :
         {std::tuple{p11->C_SignInit, p11->C_Sign, plain(CKM_SHA256_RSA_PKCS), message,
                     sign(plain(CKM_SHA256_RSA_PKCS), message).bytes},
          {p11->C_DecryptInit, p11->C_Decrypt, plain(CKM_RSA_PKCS), encrypted_message({}),
           message}}) {
        Bytes output(expected.size());
        CK_ULONG length = output.size() - 1;
        ASSERT_EQ(init(session, &mechanism, key), CKR_OK);
        EXPECT_EQ(init(session, &mechanism, key), CKR_OPERATION_ACTIVE);
        EXPECT_EQ(run(session, input.data(), input.size(), output.data(), &length),
                  CKR_BUFFER_TOO_SMALL);
        ASSERT_EQ(length, output.size());
        EXPECT_EQ(run(session, input.data(), input.size(), output.data(), &length), CKR_OK);
        EXPECT_EQ(output, expected);
        EXPECT_EQ(run(session, input.data(), input.size(), output.data(), &length),
                  CKR_OPERATION_NOT_INITIALIZED);

        ASSERT_EQ(init(session, &mechanism, key), CKR_OK);
        EXPECT_EQ(run(session, nullptr, 1, output.data(), &length), CKR_ARGUMENTS_BAD);
        EXPECT_EQ(run(session, input.data(), input.size(), output.data(), &length),
                  CKR_OPERATION_NOT_INITIALIZED);
    }
}

TEST_F(Operations, BadRequestsGetTheirOwnErrors)
{
    using Pss = CK_RSA_PKCS_PSS_PARAMS;
    EXPECT_EQ(sign(plain(CKM_MD5_RSA_PKCS), message).result, CKR_MECHANISM_INVALID);
    EXPECT_EQ(sign(plain(CKM_RSA_PKCS_OAEP), message).result, CKR_MECHANISM_INVALID);
    EXPECT_EQ(sign(plain(CKM_RSA_PKCS), message, "absent").result, CKR_KEY_HANDLE_INVALID);
    EXPECT_EQ(sign(plain(CKM_RSA_PKCS), Bytes(246)).result, CKR_DATA_LEN_RANGE);
    EXPECT_EQ(sign(plain(CKM_RSA_X_509), Bytes(1000)).result, CKR_DATA_LEN_RANGE);
    EXPECT_EQ(sign(plain(CKM_RSA_X_509), Bytes(256, 0xff)).result, CKR_DATA_INVALID);
    EXPECT_EQ(sign(with(CKM_RSA_PKCS_PSS, Pss{CKM_SHA256, CKG_MGF1_SHA256, 32}), Bytes(31)).result,
              CKR_DATA_LEN_RANGE);
    EXPECT_EQ(sign(plain(CKM_RSA_PKCS_PSS), Bytes(32)).result, CKR_MECHANISM_PARAM_INVALID);
    for (const Pss &wrong : {Pss{CKM_SHA384, CKG_MGF1_SHA384, 0}, Pss{CKM_SHA256, 0, 0},
                             Pss{CKM_MD5, CKG_MGF1_SHA1, 0}, Pss{CKM_SHA256, CKG_MGF1_SHA256, 223},
                             Pss{CKM_SHA256, CKG_MGF1_SHA256, ~0UL}})
        EXPECT_EQ(sign(with(CKM_SHA256_RSA_PKCS_PSS, wrong), message).result,
                  CKR_MECHANISM_PARAM_INVALID);
    for (const size_t size : {50, 255, 257})
        EXPECT_EQ(decrypt(plain(CKM_RSA_PKCS), Bytes(size)).result, CKR_ENCRYPTED_DATA_LEN_RANGE);

    CK_MECHANISM mechanism = plain(CKM_RSA_PKCS);
    EXPECT_EQ(p11->C_SignInit(session, &mechanism, find(CKO_PUBLIC_KEY, "web")),
              CKR_KEY_FUNCTION_NOT_PERMITTED);
    EXPECT_TRUE(signs());
}

TEST_F(Operations, APssKeyRefusesAtTheStartWhatItForbids)
{
    using Pss = CK_RSA_PKCS_PSS_PARAMS;
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "pss");
    const auto begin = [&](CK_MECHANISM mechanism) {
        return p11->C_SignInit(session, &mechanism, key);
    };
    for (const CK_MECHANISM_TYPE type : {CKM_RSA_PKCS, CKM_SHA384_RSA_PKCS, CKM_RSA_X_509})
        EXPECT_EQ(begin(plain(type)), CKR_MECHANISM_INVALID);
    for (const Pss &wrong :
         {Pss{CKM_SHA256, CKG_MGF1_SHA384, 40}, Pss{CKM_SHA384, CKG_MGF1_SHA1, 40},
          Pss{CKM_SHA384, CKG_MGF1_SHA384, 39}})
        EXPECT_EQ(begin(with(CKM_RSA_PKCS_PSS, wrong)), CKR_MECHANISM_PARAM_INVALID);
    EXPECT_EQ(decrypt(plain(CKM_RSA_PKCS), Bytes(128), "pss").result,
              CKR_KEY_FUNCTION_NOT_PERMITTED);
    EXPECT_EQ(
        sign(with(CKM_SHA384_RSA_PKCS_PSS, Pss{CKM_SHA384, CKG_MGF1_SHA384, 40}), message, "pss")
            .bytes.size(),
        128U);
}

TEST_F(Operations, OaepTakesBothHashesAndALabelAndHasOneError)
{
    using Oaep = CK_RSA_PKCS_OAEP_PARAMS;
    const auto open = [&](const Oaep &oaep, const Bytes &ciphertext) {
        return decrypt(with(CKM_RSA_PKCS_OAEP, oaep), ciphertext);
    };
    char label[] = "ab";
    for (const Family &hash : families) {
        Options options{
            {"rsa_padding_mode", "oaep"}, {"rsa_oaep_md", hash.name}, {"rsa_mgf1_md", "SHA1"}};
        const Bytes unlabelled = encrypted_message(options);
        options.emplace_back("rsa_oaep_label", "6162");
        const Oaep labelled{hash.digest, CKG_MGF1_SHA1, CKZ_DATA_SPECIFIED, label, 2};
        for (const CK_ULONG source : {0UL, CK_ULONG{CKZ_DATA_SPECIFIED}})
            EXPECT_EQ(open({hash.digest, CKG_MGF1_SHA1, source, nullptr, 0}, unlabelled).bytes,
                      message);
        EXPECT_EQ(open(labelled, encrypted_message(options)).bytes, message);
        for (const Bytes &bad : {unlabelled, encrypted_message({}), Bytes(256), Bytes(256, 0xff),
                                 specimens().web.public_raw(Bytes(256, 1))})
            EXPECT_EQ(open(labelled, bad), Output{CKR_ENCRYPTED_DATA_INVALID});
    }
    EXPECT_EQ(open({CKM_SHA256, CKG_MGF1_SHA1, 0, label, 2}, Bytes(256)).result,
              CKR_MECHANISM_PARAM_INVALID);
}

TEST_F(Operations, Pkcs1RejectsImplicitlyAndRawKeepsEveryByte)
{
    const Bytes bad = specimens().web.public_raw(Bytes(256, 1));
    Bytes expected(256);
    size_t size = 0;
    support::check(regrsa_decrypt_pkcs1(specimens().vault.load(specimens().web).get(),
                                        expected.data(), expected.size(), &size, bad.data(),
                                        bad.size(), 0));
    expected.resize(size);
    EXPECT_EQ(decrypt(plain(CKM_RSA_PKCS), bad), (Output{CKR_OK, expected}));
    EXPECT_EQ(decrypt(plain(CKM_RSA_X_509), bad), (Output{CKR_OK, Bytes(256, 1)}));
}

TEST_F(Operations, APublicKeyVerifiesWhatItsPrivateKeySignedAndNothingElse)
{
    const CK_RSA_PKCS_PSS_PARAMS pss{CKM_SHA384, CKG_MGF1_SHA384, 40};
    for (const auto &[label, mechanism] : {std::pair{"web", plain(CKM_SHA256_RSA_PKCS)},
                                           {"web", plain(CKM_RSA_PKCS)},
                                           {"bare", plain(CKM_RSA_X_509)},
                                           {"bare", with(CKM_RSA_PKCS_PSS, pss)},
                                           {"pss", with(CKM_SHA384_RSA_PKCS_PSS, pss)}}) {
        SCOPED_TRACE(mechanism.mechanism);
        const CK_OBJECT_HANDLE key = find(CKO_PUBLIC_KEY, label);
        const Bytes input(48, 1);
        Bytes signature = sign(mechanism, input, label).bytes;
        EXPECT_EQ(verify(mechanism, input, signature, key), CKR_OK);
        EXPECT_EQ(verify(mechanism, Bytes(48, 2), signature, key), CKR_SIGNATURE_INVALID);
        EXPECT_EQ(verify(mechanism, input, Bytes(signature.size(), 0xff), key),
                  CKR_SIGNATURE_INVALID);
        signature.pop_back();
        EXPECT_EQ(verify(mechanism, input, signature, key), CKR_SIGNATURE_LEN_RANGE);
    }
    const CK_RSA_PKCS_PSS_PARAMS other_salt{CKM_SHA384, CKG_MGF1_SHA384, 41};
    EXPECT_EQ(verify(with(CKM_SHA384_RSA_PKCS_PSS, other_salt), message,
                     sign(with(CKM_SHA384_RSA_PKCS_PSS, pss), message).bytes,
                     find(CKO_PUBLIC_KEY, "web")),
              CKR_SIGNATURE_INVALID);
    EXPECT_EQ(ERR_peek_error(), 0U) << "the host's queue of errors";
}

TEST_F(Operations, APublicKeyEncryptsUpToItsLimit)
{
    char label[] = "ab";
    const CK_RSA_PKCS_OAEP_PARAMS oaep{CKM_SHA256, CKG_MGF1_SHA1, CKZ_DATA_SPECIFIED, label, 2};
    const CK_OBJECT_HANDLE key = find(CKO_PUBLIC_KEY, "web");
    for (const auto &[mechanism, limit] : {std::pair{plain(CKM_RSA_PKCS), 245},
                                           {with(CKM_RSA_PKCS_OAEP, oaep), 190},
                                           {plain(CKM_RSA_X_509), 256}}) {
        const Bytes input(limit, 1);
        EXPECT_EQ(decrypt(mechanism, encrypt(mechanism, input, key).bytes).bytes, input);
        EXPECT_EQ(encrypt(mechanism, Bytes(limit + 1), key).result, CKR_DATA_LEN_RANGE);
    }
    EXPECT_EQ(encrypt(plain(CKM_RSA_X_509), Bytes(256, 0xff), key).result, CKR_DATA_INVALID);
    EXPECT_EQ(encrypt(plain(CKM_RSA_PKCS), message, find(CKO_PUBLIC_KEY, "pss")).result,
              CKR_KEY_FUNCTION_NOT_PERMITTED);
}

TEST_F(Operations, DecryptsInPartsAndAFailedPartEndsIt)
{
    CK_MECHANISM mechanism = plain(CKM_RSA_PKCS);
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    Bytes input = encrypted_message({});
    Bytes output(256);
    CK_ULONG length = output.size();
    ASSERT_EQ(p11->C_DecryptInit(session, &mechanism, key), CKR_OK);
    EXPECT_EQ(p11->C_DecryptUpdate(session, input.data(), 256, output.data(), &length), CKR_OK);
    EXPECT_EQ(p11->C_DecryptUpdate(session, input.data(), 1, output.data(), &length),
              CKR_ENCRYPTED_DATA_LEN_RANGE);

    ASSERT_EQ(p11->C_DecryptInit(session, &mechanism, key), CKR_OK);
    for (const size_t start : {0, 128}) {
        EXPECT_EQ(p11->C_DecryptUpdate(session, &input[start], 128, nullptr, &length), CKR_OK);
        EXPECT_EQ(p11->C_DecryptUpdate(session, &input[start], 128, output.data(), &length),
                  CKR_OK);
        EXPECT_EQ(length, 0U);
    }
    length = output.size();
    EXPECT_EQ(p11->C_DecryptFinal(session, output.data(), &length), CKR_OK);
    output.resize(length);
    EXPECT_EQ(output, message);
}

} // namespace
} // namespace pkcs11_test
