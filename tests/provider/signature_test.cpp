// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Signatures, beside those of the same key in OpenSSL's default provider.
#include "site.h"

namespace provider_test
{
namespace
{

const char *const hashes[] = {"SHA1",       "SHA224",     "SHA256",   "SHA384",  "SHA512",
                              "SHA512-224", "SHA512-256", "SHA3-256", "SHA3-512"};

Bytes digest_for(const std::string &hash)
{
    Bytes digest(EVP_MD_get_size(EVP_get_digestbyname(hash.c_str())), 0xa5);
    return digest;
}

Options pss(const std::string &hash, const std::string &salt, const std::string &mgf1_hash = "")
{
    Options options{"rsa_padding_mode:pss", "digest:" + hash, "rsa_pss_saltlen:" + salt};
    if (!mgf1_hash.empty())
        options.push_back("rsa_mgf1_md:" + mgf1_hash);
    return options;
}

Bytes algorithm_id(const Operation &operation)
{
    Bytes id(256);
    OSSL_PARAM request[] = {
        OSSL_PARAM_construct_octet_string(OSSL_SIGNATURE_PARAM_ALGORITHM_ID, id.data(), id.size()),
        OSSL_PARAM_construct_end()};
    EXPECT_TRUE(operation && EVP_PKEY_CTX_get_params(operation.get(), request) > 0);
    id.resize(OSSL_PARAM_modified(request) ? request[0].return_size : 0);
    EXPECT_FALSE(id.empty());
    return id;
}

bool set_one(const Operation &operation, OSSL_PARAM param)
{
    const OSSL_PARAM params[] = {param, OSSL_PARAM_construct_end()};
    return EVP_PKEY_CTX_set_params(operation.get(), params) > 0;
}

Bytes finish(const Hashing &hashing)
{
    size_t length = 0;
    EXPECT_EQ(EVP_DigestSignFinal(hashing.get(), nullptr, &length), 1);
    Bytes signature(length);
    EXPECT_EQ(EVP_DigestSignFinal(hashing.get(), signature.data(), &length), 1);
    return signature;
}

class Signing : public WithKey
{
protected:
    Output sign(const Options &options, const Bytes &input) const
    {
        return run(EVP_PKEY_sign, app.begin(key, EVP_PKEY_sign_init, options), input);
    }

    void expect_as_default(const Options &options, const Bytes &input) const
    {
        const Output expected =
            run(EVP_PKEY_sign, begin_ordinary(ordinary, EVP_PKEY_sign_init, options), input);
        EXPECT_TRUE(expected.ok);
        EXPECT_EQ(sign(options, input), expected) << error_says("why").message();
    }

    // Checks the signature and the algorithm identifier against settings that name exact lengths.
    static void expect_pss(const Operation &operation, const Key &reference, const Options &exact,
                           const Bytes &digest)
    {
        const Output made = run(EVP_PKEY_sign, operation, digest);
        ASSERT_TRUE(made.ok) << error_says("why").message();
        EXPECT_TRUE(
            verifies(begin_ordinary(reference, EVP_PKEY_verify_init, exact), made.bytes, digest));
        EXPECT_EQ(algorithm_id(operation),
                  algorithm_id(begin_ordinary(reference, EVP_PKEY_sign_init, exact)));
    }
};

TEST_F(Signing, Pkcs1AndItsAlgorithmIdEqualTheDefaultProviders)
{
    for (const std::string hash : hashes) {
        SCOPED_TRACE(hash);
        const Options options{"digest:" + hash};
        expect_as_default(options, digest_for(hash));
        EXPECT_EQ(algorithm_id(app.begin(key, EVP_PKEY_sign_init, options)),
                  algorithm_id(begin_ordinary(ordinary, EVP_PKEY_sign_init, options)));
    }
    expect_as_default({"digest:MD5-SHA1"}, Bytes(36, 7));
}

TEST_F(Signing, AHashMayBeNamedByItsObjectIdentifier)
{
    char sha256[] = "2.16.840.1.101.3.4.2.1";
    const Operation operation = app.begin(key, EVP_PKEY_sign_init);
    ASSERT_TRUE(set_one(operation, OSSL_PARAM_construct_utf8_string("digest", sha256, 0)));
    const Bytes digest = digest_for("SHA256");
    EXPECT_TRUE(verifies(begin_ordinary(ordinary, EVP_PKEY_verify_init, {"digest:SHA256"}),
                         run(EVP_PKEY_sign, operation, digest).bytes, digest));
}

TEST_F(Signing, WithoutAHashOrWithoutPadding)
{
    expect_as_default({}, Bytes(20, 1));
    expect_as_default({}, Bytes(256 - 11, 0xff));
    expect_as_default({"rsa_padding_mode:none"}, Bytes(256, 0x11));
}

TEST_F(Signing, HonoursEverySaltLengthAsIntegerAndString)
{
    const struct {
        std::string word;
        int number;
        std::string bytes;
    } salts[] = {{"0", 0, "0"},      {"20", 20, "20"},    {"digest", -1, "32"},
                 {"max", -3, "222"}, {"auto", -2, "222"}, {"auto-digestmax", -4, "32"}};
    const char *name = OSSL_SIGNATURE_PARAM_PSS_SALTLEN;

    for (auto salt : salts) {
        for (const std::string mgf1_hash : {"", "SHA1", "SHA512"}) {
            SCOPED_TRACE(salt.word + " " + mgf1_hash);
            for (const OSSL_PARAM &param :
                 {OSSL_PARAM_construct_int(name, &salt.number),
                  OSSL_PARAM_construct_utf8_string(name, salt.word.data(), 0)}) {
                const Operation operation =
                    app.begin(key, EVP_PKEY_sign_init, pss("SHA256", "7", mgf1_hash));
                ASSERT_TRUE(operation && set_one(operation, param));
                expect_pss(operation, ordinary, pss("SHA256", salt.bytes, mgf1_hash),
                           digest_for("SHA256"));
            }
        }
    }
}

TEST_F(Signing, AutoDigestMaxFollowsALaterHashAndShrinksToFit)
{
    // 1025 bits: the encoded message is a byte shorter than the modulus.
    const Specimen small = site().make("RSA", {"rsa_keygen_bits:1025"});
    const Key sealed = app.read_pem(small.sealed);
    const Operation operation =
        app.begin(sealed, EVP_PKEY_sign_init, {"rsa_padding_mode:pss", "saltlen:auto-digestmax"});
    for (const auto &[hash, bytes] : {std::pair{"SHA512", "62"}, {"SHA256", "32"}}) {
        ASSERT_GT(EVP_PKEY_CTX_ctrl_str(operation.get(), "digest", hash), 0);
        expect_pss(operation, small.ordinary, pss(hash, bytes), digest_for(hash));
    }
}

TEST_F(Signing, PssDefaultsAreThoseOfTheDefaultProvider)
{
    const Options options{"digest:SHA384", "rsa_padding_mode:pss"};
    expect_pss(app.begin(key, EVP_PKEY_sign_init, options), ordinary, options,
               digest_for("SHA384"));
}

TEST_F(Signing, RefusesWhatItCannotHonour)
{
    const Bytes digest = digest_for("SHA256");
    const struct {
        Options options;
        Bytes input;
        std::string cause;
    } cases[] = {
        {pss("SHA256", "223"), digest, "salt"},
        {{"rsa_padding_mode:pss", "saltlen:-5"}, digest, "a salt length is"},
        {{"rsa_padding_mode:pss", "saltlen:plenty"}, digest, "a salt length is"},
        {{"rsa_padding_mode:pss", "saltlen:4294967296"}, digest, "a salt length is"},
        {pss("SHA256", "32", "MD5"), digest, "MD5"},
        {{"digest:MD5"}, Bytes(16), "MD5"},
        {{"digest:SHA256", "rsa_padding_mode:x931"}, digest, "pkcs1, pss and none"},
        {{"digest:SHA256"}, Bytes(31), "31"},
        {{}, Bytes(256 - 10), "246"},
        {{"rsa_padding_mode:none"}, Bytes(256, 0xff), "modulus"},
    };
    for (const auto &refused : cases) {
        EXPECT_FALSE(sign(refused.options, refused.input).ok) << refused.cause;
        EXPECT_TRUE(error_says(refused.cause)) << refused.cause;
    }

    Bytes too_small(255);
    size_t length = too_small.size();
    EXPECT_LE(EVP_PKEY_sign(app.begin(key, EVP_PKEY_sign_init).get(), too_small.data(), &length,
                            digest.data(), digest.size()),
              0);
}

TEST_F(Signing, MessagesInPiecesCopiesAndRestarts)
{
    const Hashing reference(EVP_MD_CTX_new());
    EVP_DigestSignInit(reference.get(), nullptr, EVP_sha256(), nullptr, ordinary.get());
    EVP_DigestSignUpdate(reference.get(), "one two", 7);
    const Bytes expected = finish(reference);

    const Hashing hashing(EVP_MD_CTX_new());
    const Hashing copy(EVP_MD_CTX_new());
    EVP_PKEY_CTX *settings = nullptr;
    ASSERT_EQ(EVP_DigestSignInit_ex(hashing.get(), &settings, nullptr, app.libctx(), nullptr,
                                    key.get(), nullptr),
              1);
    EVP_DigestSignUpdate(hashing.get(), "one ", 4);
    EXPECT_LE(EVP_PKEY_CTX_set_signature_md(settings, EVP_sha384()), 0);
    EXPECT_GT(EVP_PKEY_CTX_set_signature_md(settings, EVP_sha256()), 0);
    ASSERT_EQ(EVP_MD_CTX_copy_ex(copy.get(), hashing.get()), 1);
    EVP_DigestSignUpdate(copy.get(), "two", 3);
    EXPECT_EQ(finish(copy), expected);

    ASSERT_EQ(EVP_DigestSignInit(hashing.get(), nullptr, nullptr, nullptr, nullptr), 1);
    EVP_DigestSignUpdate(hashing.get(), "one two", 7);
    EXPECT_EQ(finish(hashing), expected);

    for (const std::string message : {"one two", "one too"}) {
        const Hashing check(EVP_MD_CTX_new());
        EVP_DigestVerifyInit_ex(check.get(), nullptr, "SHA256", app.libctx(), nullptr, key.get(),
                                nullptr);
        EVP_DigestVerifyUpdate(check.get(), message.data(), message.size());
        EXPECT_EQ(EVP_DigestVerifyFinal(check.get(), expected.data(), expected.size()),
                  message == "one two");
    }
}

TEST_F(Signing, ASealedKeyVerifiesToo)
{
    const Bytes digest = digest_for("SHA256");
    const Options options = pss("SHA256", "20");
    const Operation check = app.begin(key, EVP_PKEY_verify_init, options);
    EXPECT_TRUE(verifies(check, sign(options, digest).bytes, digest));
    EXPECT_FALSE(verifies(check, sign(pss("SHA256", "21"), digest).bytes, digest));
    EXPECT_EQ(run(EVP_PKEY_verify_recover, app.begin(key, EVP_PKEY_verify_recover_init),
                  sign({}, digest).bytes),
              (Output{true, digest}));
}

TEST_F(Signing, PssKeysKeepTheirTypeAndOnlySignWithPss)
{
    const Specimen made = site().make("RSA-PSS", {"rsa_keygen_bits:1024"});
    for (const Key &sealed : {app.read_pem(made.sealed), app.read_store(made.sealed)}) {
        ASSERT_TRUE(sealed);
        EXPECT_EQ(EVP_PKEY_get_id(sealed.get()), EVP_PKEY_RSA_PSS);
        EXPECT_EQ(public_der(sealed), public_der(made.ordinary));
        EXPECT_TRUE(signs_for(app, sealed, made.ordinary));
        EXPECT_FALSE(app.begin(sealed, EVP_PKEY_sign_init, {"rsa_padding_mode:pkcs1"}));
        EXPECT_FALSE(app.begin(sealed, EVP_PKEY_sign_init, {"rsa_padding_mode:none"}));
        EXPECT_FALSE(app.begin(sealed, EVP_PKEY_decrypt_init));
        EXPECT_TRUE(error_says("only signs"));
    }
}

TEST_F(Signing, PssKeysKeepTheirRestrictions)
{
    const Specimen made =
        site().make("RSA-PSS", {"rsa_keygen_bits:1024", "rsa_pss_keygen_md:SHA384",
                                "rsa_pss_keygen_mgf1_md:SHA256", "rsa_pss_keygen_saltlen:40"});
    key = app.read_pem(made.sealed);
    ASSERT_TRUE(key);
    EXPECT_EQ(public_der(key), public_der(made.ordinary));
    int hash = 0;
    EXPECT_EQ(EVP_PKEY_get_default_digest_nid(key.get(), &hash), 2) << "mandatory";
    EXPECT_EQ(hash, NID_sha384);

    const Bytes digest = digest_for("SHA384");
    expect_pss(app.begin(key, EVP_PKEY_sign_init), made.ordinary, pss("SHA384", "40"), digest);
    expect_pss(app.begin(key, EVP_PKEY_sign_init, {"saltlen:digest"}), made.ordinary,
               pss("SHA384", "48"), digest);
    EXPECT_FALSE(sign({"digest:SHA256"}, digest_for("SHA256")).ok);
    EXPECT_FALSE(sign({"rsa_mgf1_md:SHA384"}, digest).ok);
    EXPECT_FALSE(sign({"rsa_pss_saltlen:39"}, digest).ok);
}

} // namespace
} // namespace provider_test
