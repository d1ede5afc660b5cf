// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Each padding scheme against OpenSSL, and what each refuses.
#include "calls.h"
#include "support/engine_test.h"
#include "vectors.h"

using namespace support;

namespace
{

constexpr regrsa_hash sha1 = REGRSA_HASH_SHA1;
constexpr regrsa_hash sha256 = REGRSA_HASH_SHA256;
constexpr regrsa_hash sha512 = REGRSA_HASH_SHA512;

class Schemes : public EngineTest
{
protected:
    void use(const RsaKey &chosen)
    {
        clear = chosen;
        key = vault->load(clear);
    }

    void use(const std::string &name) { use(known_key(name)); }

    // Encrypts 00 02, nonzero padding, 00 and the message, after `damage` has had the block.
    Bytes encrypt_pkcs1(const Bytes &message, const std::function<void(Bytes &)> &damage) const
    {
        Bytes block(clear.size() - message.size(), 0x77);

        block.front() = block.back() = 0;
        block[1] = 2;
        block.insert(block.end(), message.begin(), message.end());
        damage(block);
        return clear.public_raw(block);
    }

    Result premaster(const Bytes &input, uint16_t version, uint16_t alternate = 0) const
    {
        return result_of(
            [&](uint8_t *out, size_t, size_t *) {
                return regrsa_decrypt_tls_premaster(key.get(), out, input.data(), input.size(),
                                                    version, alternate);
            },
            REGRSA_PREMASTER_SIZE);
    }

    Result sign_without_digest_info(const Bytes &data) const
    {
        return result_of(
            [&](uint8_t *out, size_t capacity, size_t *) {
                return regrsa_sign_pkcs1_raw(key.get(), out, capacity, data.data(), data.size());
            },
            clear.size());
    }

    Random random{1};
    const Bytes digest = random.bytes(32);
    RsaKey clear;
    Key key;
};

FOR_EVERY_ENGINE(Schemes);

TEST_P(Schemes, Pkcs1SignaturesWithEveryHash)
{
    std::vector<regrsa_hash> hashes = plain_hashes();

    use("rsa1024");
    hashes.push_back(REGRSA_HASH_MD5_SHA1);
    for (const regrsa_hash hash : hashes) {
        const Bytes hashed = digest_of(digest, hash);

        EXPECT_EQ(sign_pkcs1(key, hashed, hash),
                  Result(openssl_sign(clear, hashed, {{"digest", regrsa_hash_name(hash)}})));
    }
}

TEST_P(Schemes, Pkcs1SignaturesWithoutDigestInfo)
{
    use("rsa1024");
    for (const size_t size : {1, 36, 117}) {
        const Bytes data = random.bytes(size);

        EXPECT_EQ(sign_without_digest_info(data), Result(openssl_sign(clear, data, {})));
    }
    EXPECT_EQ(sign_without_digest_info({}).status, REGRSA_OK);
    EXPECT_EQ(sign_without_digest_info(Bytes(118)), REGRSA_ERR_INPUT);
}

TEST_P(Schemes, PssWithEveryHashAndAnotherForMgf1)
{
    const std::vector<regrsa_hash> hashes = plain_hashes();

    use("rsa1088_tiny_q");
    for (size_t i = 0; i < hashes.size(); i++) {
        const regrsa_hash mgf1 = hashes[(i + 3) % hashes.size()];
        const Bytes hashed = digest_of(digest, hashes[i]);
        const Result signature = sign_pss(key, hashed, hashes[i], mgf1, REGRSA_SALT_DIGEST);

        EXPECT_TRUE(openssl_verifies_pss(clear, hashed, signature, hashes[i], mgf1, hashed.size()));
        EXPECT_FALSE(
            openssl_verifies_pss(clear, hashed, signature, hashes[i], hashes[i], hashed.size()));
    }
}

TEST_P(Schemes, PssSaltLengths)
{
    // A modulus of 8k + 1 bits has an encoding that is a byte shorter than itself.
    for (const auto &[name, most] :
         {std::pair{"rsa1024", 94}, {"rsa1025_e3", 94}, {"rsa2047_e35", 222}}) {
        use(name);
        for (const auto &[asked, given] : {std::pair{0, 0},
                                           {20, 20},
                                           {most, most},
                                           {REGRSA_SALT_DIGEST, 32},
                                           {REGRSA_SALT_DIGEST_MAX, 32},
                                           {REGRSA_SALT_MAX, most}}) {
            EXPECT_TRUE(openssl_verifies_pss(
                clear, digest, sign_pss(key, digest, sha256, sha256, asked), sha256, sha256, given))
                << name << ", salt " << asked;
        }
        EXPECT_EQ(sign_pss(key, digest, sha256, sha256, most + 1), REGRSA_ERR_ARGUMENT);
    }
    EXPECT_EQ(sign_pss(key, digest, sha256, sha256, -4), REGRSA_ERR_ARGUMENT);
    EXPECT_NE(sign_pss(key, digest, sha256, sha256, 8), sign_pss(key, digest, sha256, sha256, 8));
}

TEST_P(Schemes, Sha512OnTheSmallestKey)
{
    const Bytes hashed = digest_of(digest, sha512);

    use("rsa1024");
    EXPECT_EQ(sign_pss(key, hashed, sha512, sha512, REGRSA_SALT_DIGEST), REGRSA_ERR_ARGUMENT);
    EXPECT_TRUE(openssl_verifies_pss(clear, hashed,
                                     sign_pss(key, hashed, sha512, sha512, REGRSA_SALT_DIGEST_MAX),
                                     sha512, sha512, 62));
    EXPECT_EQ(decrypt_oaep(key, Bytes(128, 1), sha512, sha512), REGRSA_ERR_ARGUMENT);
}

TEST_P(Schemes, OaepWithEveryHash)
{
    use("rsa1088_tiny_q");
    for (const regrsa_hash hash : plain_hashes()) {
        const Bytes message = random.bytes(clear.size() - 2 * regrsa_hash_size(hash) - 2);
        const Bytes label = random.bytes(5);
        const Bytes input = openssl_encrypt(clear, message,
                                            {{"rsa_padding_mode", "oaep"},
                                             {"rsa_oaep_md", regrsa_hash_name(hash)},
                                             {"rsa_mgf1_md", "sha1"},
                                             {"rsa_oaep_label", to_hex(label)}});

        EXPECT_EQ(decrypt_oaep(key, input, hash, sha1, label), Result(message));
        EXPECT_EQ(decrypt_oaep(key, input, hash, sha1), REGRSA_ERR_DECRYPT);
        EXPECT_STREQ(regrsa_error_detail(), "decryption failed");
    }
}

TEST_P(Schemes, TlsPremaster)
{
    Bytes secret = random.bytes(REGRSA_PREMASTER_SIZE);

    use("rsa1024");
    secret[0] = secret[1] = 3;
    const Bytes input = openssl_encrypt(clear, secret);
    EXPECT_EQ(premaster(input, 0x0303), Result(secret));
    EXPECT_EQ(premaster(input, 0x0304, 0x0303), Result(secret));
    EXPECT_EQ(premaster(input, 0), REGRSA_ERR_ARGUMENT);

    const size_t separator = clear.size() - secret.size() - 1;
    const std::function<void(Bytes &)> defects[] = {
        [](Bytes &block) { block[0] = 1; },
        [](Bytes &block) { block[1] = 1; },
        [&](Bytes &block) { block[separator - 1] = 0; },
        [&](Bytes &block) { block[separator] = 1; },
        [&](Bytes &block) { block[separator + 2] = 2; },
        [&](Bytes &block) { block[separator + 1] = block[separator + 2] = 0; },
    };
    EXPECT_EQ(premaster(encrypt_pkcs1(secret, [](Bytes &) {}), 0x0303), Result(secret));
    for (const auto &defect : defects) {
        const Bytes bad = encrypt_pkcs1(secret, defect);
        const Result first = premaster(bad, 0x0303);

        EXPECT_EQ(first.status, REGRSA_OK);
        EXPECT_NE(first, premaster(bad, 0x0303)) << "the bytes are not random";
    }
}

TEST_P(Schemes, PssKeyOnlySignsWithPss)
{
    const Bytes block(128, 1);

    use(as_pss_key(known_key("rsa1024")));
    EXPECT_TRUE(openssl_verifies_pss(clear, digest, sign_pss(key, digest, sha256, sha1, 0), sha256,
                                     sha1, 0));
    for (const Result &result : {raw(key, block), sign_pkcs1(key, digest, sha256),
                                 sign_without_digest_info(digest), decrypt_pkcs1(key, block),
                                 decrypt_oaep(key, block, sha1, sha1), premaster(block, 0x0303)})
        EXPECT_EQ(result, REGRSA_ERR_KEY_USAGE);
}

TEST_P(Schemes, RestrictedPssKeyKeepsToItsParameters)
{
    use(as_pss_key(known_key("rsa1024"), "sha256", "sha512", 24));
    for (const int salt : {24, 40}) {
        EXPECT_TRUE(openssl_verifies_pss(clear, digest, sign_pss(key, digest, sha256, sha512, salt),
                                         sha256, sha512, salt));
    }
    EXPECT_EQ(sign_pss(key, digest, sha256, sha512, 23), REGRSA_ERR_KEY_USAGE);
    EXPECT_EQ(sign_pss(key, digest, sha256, sha256, 24), REGRSA_ERR_KEY_USAGE);
    EXPECT_EQ(sign_pss(key, digest, REGRSA_HASH_SHA3_256, sha512, 24), REGRSA_ERR_KEY_USAGE);
    EXPECT_TRUE(detail_has("sha256, MGF1 with sha512 and a salt of at least 24"));
}

TEST_P(Schemes, BadInputIsRefusedByName)
{
    use("rsa1024");
    for (const Bytes &input : {Bytes(), Bytes(129)}) {
        for (const Result &result : {raw(key, input), decrypt_oaep(key, input, sha1, sha1),
                                     decrypt_pkcs1(key, input), premaster(input, 0x0303)})
            EXPECT_EQ(result, REGRSA_ERR_INPUT);
        EXPECT_TRUE(detail_has("wrong length"));
    }
    for (const Bytes &input : {clear.n.bytes(), Bytes(128, 0xff)}) {
        for (const Result &result : {raw(key, input), decrypt_oaep(key, input, sha1, sha1),
                                     decrypt_pkcs1(key, input), premaster(input, 0x0303)})
            EXPECT_EQ(result, REGRSA_ERR_INPUT);
        EXPECT_TRUE(detail_has("not below"));
    }
    EXPECT_EQ(raw(key, Bytes(127)), REGRSA_ERR_INPUT);
    EXPECT_EQ(decrypt_oaep(key, Bytes(127), sha1, sha1), REGRSA_ERR_INPUT);
    EXPECT_EQ(sign_pkcs1(key, digest, sha1), REGRSA_ERR_INPUT);
    EXPECT_EQ(sign_pss(key, digest, sha1, sha1, 0), REGRSA_ERR_INPUT);
    EXPECT_EQ(sign_pkcs1(key, digest, regrsa_hash{}), REGRSA_ERR_ARGUMENT);
    EXPECT_EQ(sign_pss(key, digest, sha256, REGRSA_HASH_MD5_SHA1, 0), REGRSA_ERR_ARGUMENT);
    EXPECT_EQ(decrypt_pkcs1(key, Bytes(128), 2), REGRSA_ERR_ARGUMENT);
}

TEST_P(Schemes, EachCallNeedsExactlyItsDocumentedCapacity)
{
    use("rsa1024");
    const regrsa_key *k = key.get();
    const Bytes in = openssl_encrypt(clear, {1}, {{"rsa_padding_mode", "oaep"}});
    const std::pair<size_t, Call> calls[] = {
        {128,
         [&](auto out, auto cap, auto) { return regrsa_private_raw(k, out, cap, in.data(), 128); }},
        {128, [&](auto out, auto cap,
                  auto) { return regrsa_sign_pkcs1(k, out, cap, in.data(), 20, sha1); }},
        {128, [&](auto out, auto cap,
                  auto) { return regrsa_sign_pss(k, out, cap, in.data(), 20, sha1, sha1, 0); }},
        {117,
         [&](auto out, auto cap, auto size) {
             return regrsa_decrypt_pkcs1(k, out, cap, size, in.data(), 128, 0);
         }},
        {86,
         [&](auto out, auto cap, auto size) {
             return regrsa_decrypt_oaep(k, out, cap, size, in.data(), 128, sha1, sha1, nullptr, 0);
         }},
    };

    for (const auto &[capacity, call] : calls) {
        size_t size = 0;

        EXPECT_EQ(result_of(call, capacity).status, REGRSA_OK);
        EXPECT_EQ(result_of(call, capacity - 1), REGRSA_ERR_BUFFER);
        EXPECT_EQ(call(nullptr, capacity, &size), REGRSA_ERR_ARGUMENT);
    }
}

TEST_P(Schemes, OutputMayOverlapInput)
{
    use("rsa1024");
    Bytes buffer = openssl_encrypt(clear, digest);
    size_t size = 0;

    check(regrsa_decrypt_pkcs1(key.get(), buffer.data(), 128, &size, buffer.data(), 128, 0));
    EXPECT_EQ(Bytes(buffer.begin() + 32, buffer.begin() + 117), Bytes(85)) << "not cleared";
    check(regrsa_sign_pkcs1(key.get(), buffer.data(), 128, buffer.data(), size, sha256));
    EXPECT_EQ(buffer, openssl_sign(clear, digest, {{"digest", "sha256"}}));

    const Bytes expected = clear.private_raw(buffer);
    check(regrsa_private_raw(key.get(), buffer.data(), 128, buffer.data(), 128));
    EXPECT_EQ(buffer, expected);
}

TEST_P(Schemes, OneTypeStandsForEach)
{
    const Bytes hashed(32, 1), label = to_bytes("label"), block(128, 1);
    Bytes secret(REGRSA_PREMASTER_SIZE, 3);
    regrsa_scheme scheme{};
    const auto sign = [&](regrsa_padding padding, const Bytes &in) {
        scheme.padding = padding;
        return result_of(
            [&](uint8_t *out, size_t capacity, size_t *) {
                return regrsa_sign(key.get(), out, capacity, in.data(), in.size(), &scheme);
            },
            clear.size());
    };
    const auto decrypt = [&](regrsa_padding padding, const Bytes &in) {
        scheme.padding = padding;
        return result_of([&](uint8_t *out, size_t capacity, size_t *size) {
            return regrsa_decrypt(key.get(), out, capacity, size, in.data(), in.size(), &scheme);
        });
    };

    use("rsa1024");
    EXPECT_EQ(sign(REGRSA_PADDING_NONE, block), raw(key, block));
    EXPECT_EQ(decrypt(REGRSA_PADDING_NONE, block), raw(key, block));
    EXPECT_EQ(sign(REGRSA_PADDING_PKCS1, hashed), sign_without_digest_info(hashed));
    EXPECT_EQ(decrypt(REGRSA_PADDING_PKCS1, block), decrypt_pkcs1(key, block));
    scheme = {{}, sha256, {}, 7, label.data(), label.size(), REGRSA_PKCS1_EXPLICIT_REJECTION,
              1,  0x303};
    EXPECT_EQ(sign(REGRSA_PADDING_PKCS1, hashed), sign_pkcs1(key, hashed, sha256));
    EXPECT_EQ(decrypt(REGRSA_PADDING_PKCS1, block), REGRSA_ERR_DECRYPT);
    EXPECT_EQ(decrypt(REGRSA_PADDING_TLS_PREMASTER, openssl_encrypt(clear, secret)),
              Result(secret));
    EXPECT_TRUE(
        openssl_verifies_pss(clear, hashed, sign(REGRSA_PADDING_PSS, hashed), sha256, sha256, 7));
    scheme.mgf1_hash = sha1;
    const Options oaep = {{"rsa_padding_mode", "oaep"},
                          {"rsa_oaep_md", "sha256"},
                          {"rsa_mgf1_md", "sha1"},
                          {"rsa_oaep_label", to_hex(label)}};
    EXPECT_EQ(decrypt(REGRSA_PADDING_OAEP, openssl_encrypt(clear, hashed, oaep)), Result(hashed));
    EXPECT_EQ(sign(REGRSA_PADDING_OAEP, hashed), REGRSA_ERR_UNSUPPORTED);
    EXPECT_EQ(decrypt(REGRSA_PADDING_PSS, block), REGRSA_ERR_UNSUPPORTED);
}

TEST_P(Schemes, ForeignAndAlteredKeysFailToLoad)
{
    const Bytes content = dearmour(vault->seal(known_key("rsa1024")));
    const size_t family_offset = 32 + 6; // the part of a vault's id that a rotation keeps
    Bytes altered = content;
    Bytes foreign = content;

    altered[altered.size() / 2] ^= 1;
    foreign[family_offset] ^= 1;
    EXPECT_EQ(try_load(vault->opened, content), REGRSA_OK);
    EXPECT_EQ(try_load(vault->opened, altered), REGRSA_ERR_ALTERED);
    EXPECT_EQ(try_load(vault->opened, foreign), REGRSA_ERR_WRONG_VAULT);
    EXPECT_TRUE(detail_has("another vault"));
}

} // namespace
