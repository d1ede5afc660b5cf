// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Whole operations through src/core, against OpenSSL and the published vectors.
#include "curve_test.h"

#include <fstream>
#include <nlohmann/json.hpp>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <set>
#include <sys/mman.h>

namespace curves
{
namespace
{

using support::from_hex;

Result sign_with_nonce(Subject &subject, const Number &k)
{
    const StepFunction run_step =
        fastest(other_build(subject.curve.engine, "rr_" + subject.curve.name() + "_known_nonce"));

    return subject.run([&](const Step &step) {
        std::ranges::copy(little_endian(k, subject.curve.bytes), step.work->message);
        return run_step(step);
    });
}

using Ecdsa = CurveTest;
FOR_CURVES(Ecdsa, ECDSA_ENGINES);

TEST_P(Ecdsa, SignsWithAwkwardKeysAndDigests)
{
    std::vector<Bytes> digests = {Bytes(curve.bytes),        Bytes(curve.bytes, 0xff),
                                  curve.order.bytes(),       (curve.order + 1).bytes(),
                                  (curve.order - 1).bytes(), Bytes(64, 0xff)};

    for (const size_t size : {1, 20, 28, 32, 33, 48, 49, 64, 512})
        digests.push_back(random.bytes(size));
    for (const Number &d : awkward_below(curve.order)) {
        Subject subject(curve, d.bytes(curve.bytes), random.next());
        const bool takes_all = d < 3 || d == curve.order - 1;

        for (size_t i = 0; i < support::count(takes_all ? digests.size() : 1, digests.size());
             i++) {
            subject.input = digests[i];
            const Bytes signature = subject.run().output;

            ASSERT_EQ(signature, subject.expected());
            EXPECT_TRUE(openssl_verifies_ecdsa(curve, subject.private_key, digests[i], signature));
        }
    }
}

TEST_P(Ecdsa, SignsWithSeededKeys)
{
    for (uint64_t number = 0; number < support::count(30, 5000); number++) {
        Subject subject(curve, number);
        Bytes signature = subject.run().output;

        ASSERT_EQ(signature, subject.expected());
        EXPECT_TRUE(openssl_verifies_ecdsa(curve, subject.private_key, subject.input, signature));
        signature.back() ^= 1;
        EXPECT_FALSE(openssl_verifies_ecdsa(curve, subject.private_key, subject.input, signature));
    }
}

TEST_P(Ecdsa, SignsWithAwkwardNonces)
{
    Subject subject(curve);

    for (const Number &k : awkward_below(curve.order))
        EXPECT_EQ(sign_with_nonce(subject, k).output,
                  ecdsa_signature(curve, subject.private_key, subject.input, k));
}

TEST_P(Ecdsa, WithholdsZeros)
{
    Subject subject(curve);
    const Number k = 5, r = curve.times_base(k).x;

    EXPECT_EQ(sign_with_nonce(subject, 0).status, RR_ERR_FAULT);
    subject.input =
        ((0 - r * Number::from_bytes(subject.private_key)) % curve.order).bytes(curve.bytes);
    EXPECT_EQ(sign_with_nonce(subject, k).status, RR_ERR_FAULT); // s is zero
}

TEST_P(Ecdsa, RefusesDigestsOutsideTheLimits)
{
    Subject subject(curve);

    for (const size_t size : {0, RR_ECDSA_MAX_DIGEST_BYTES + 1}) {
        subject.input.resize(size);
        EXPECT_EQ(subject.run().status, RR_ERR_REQUEST);
    }
}

using Ed25519Engines = CurveTest;
FOR_CURVES(Ed25519Engines, ED25519_ENGINES);

TEST_P(Ed25519Engines, SignWithSeededKeys)
{
    for (uint64_t number = 0; number < support::count(30, 5000); number++) {
        Subject subject(curve, number);

        ASSERT_EQ(subject.run().output, subject.expected());
    }
}

TEST(Ed25519, SignsMessagesOfEveryAwkwardLength)
{
    support::Random random(1);
    std::vector<size_t> sizes = {RR_ED25519_AT_ONCE_BYTES, RR_ED25519_AT_ONCE_BYTES + 1};

    for (size_t size = 0; size <= 300; size++)
        sizes.push_back(size);
    for (const size_t steps : {1, 2, 3}) {
        for (size_t short_by = 0; short_by <= 100; short_by++)
            sizes.push_back(steps * RR_ED25519_STEP_BYTES + 1 - short_by);
    }
    for (const size_t size : sizes) {
        Subject subject(curve_named("ed25519_mulx"), size);

        subject.input = random.bytes(size);
        ASSERT_EQ(subject.run().output, subject.expected()) << size << " bytes";
    }
}

TEST(Ed25519, SignsUpToTheLimit)
{
    Subject subject(curve_named("ed25519_mulx"));

    subject.input = support::Random(1).bytes(RR_ED25519_MAX_MESSAGE_BYTES);
    if (!runs_here(subject.curve.engine))
        GTEST_SKIP() << "too long for the interpreter";
    EXPECT_EQ(subject.run().output, subject.expected());
    subject.input.push_back(0);
    EXPECT_EQ(subject.run().status, RR_ERR_REQUEST);
}

TEST(Ed25519DeathTest, CrashesOnABadMessageBeforeAnyStep)
{
    Subject subject(curve_named("ed25519_mulx"));
    const checker::Runner runner(subject.master, [](const Step &) -> rr_outcome { _exit(0); });
    const size_t page = 4096;
    auto *pages = static_cast<uint8_t *>(
        mmap(nullptr, 3 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    Bytes output(64);
    const rr_request request = {subject.key(), RR_ED25519_SIGN, pages,
                                3 * page,      output.data(),   output.size()};

    EXPECT_EXIT(rr_private(&runner, &subject.work, &request), testing::ExitedWithCode(0), "");
    ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
    EXPECT_DEATH(rr_private(&runner, &subject.work, &request), "");
    munmap(pages, 3 * page);
}

using Keys = CurveTest;
FOR_EVERY_CURVE(Keys);

TEST_P(Keys, AreGeneratedAsTheReferenceDoes)
{
    std::set<Bytes> salts;
    const size_t count = support::count(20, 2000);

    for (uint64_t number = 0; number < count; number++) {
        Subject subject(curve, number);

        subject.generates = true;
        const Bytes made = subject.run().output;
        ASSERT_EQ(made, subject.expected());

        subject.generates = false;
        subject.sealed_key = made;
        subject.private_key = generated_private_key(curve, subject.master, *subject.key());
        EXPECT_EQ(rr_key_validate(subject.key(), made.size()), RR_KEY_WELL_FORMED);
        EXPECT_EQ(subject.run().output, subject.expected());
        salts.emplace(std::begin(subject.key()->salt), std::end(subject.key()->salt));
    }
    EXPECT_EQ(salts.size(), count);
}

TEST_P(Keys, AreRefusedIfAnyBitHasChanged)
{
    Subject subject(curve);
    const checker::Runner runner(subject.master, fastest(curve.engine));
    const auto is_accepted = [&] {
        return rr_key_validate(subject.key(), subject.sealed_key.size()) == RR_KEY_WELL_FORMED &&
               rr_authenticate(&runner, &subject.work, subject.key()) == RR_OK;
    };

    EXPECT_TRUE(is_accepted());
    for (size_t bit = 0; bit < 8 * subject.sealed_key.size(); bit++) {
        subject.sealed_key[bit / 8] ^= 1 << bit % 8;
        EXPECT_FALSE(is_accepted()) << "bit " << bit;
        subject.sealed_key[bit / 8] ^= 1 << bit % 8;
    }
}

// Releases without curves compare the version once they have the magic and an RSA key's header.
TEST_P(Keys, LookNewerToReleasesWithoutCurves)
{
    const Subject subject(curve);

    EXPECT_GE(subject.sealed_key.size(), sizeof(rr_rsa_key));
    EXPECT_GT(subject.key()->version, RR_KEY_VERSION);
}

TEST_P(Keys, TakeOnlyTheirOwnOperations)
{
    Subject subject(curve);
    const checker::Runner runner(subject.master, fastest(curve.engine));
    Bytes output(RR_EC_KEY_MAX_BYTES);
    const auto ask = [&](rr_operation operation, size_t input_size, size_t output_size) {
        const rr_request request = {subject.key(), operation,     subject.input.data(),
                                    input_size,    output.data(), output_size};

        return rr_private(&runner, &subject.work, &request);
    };
    const rr_operation own = rr_curve_of(subject.key())->signing;

    EXPECT_EQ(ask(own, 32, 2 * curve.bytes), RR_OK);
    EXPECT_EQ(ask(own, 32, 2 * curve.bytes + 8), RR_ERR_REQUEST);
    EXPECT_EQ(ask(own == RR_ECDSA_SIGN ? RR_ED25519_SIGN : RR_ECDSA_SIGN, 32, 2 * curve.bytes),
              RR_ERR_REQUEST);
    EXPECT_EQ(ask(RR_RSA_PRIVATE, 32, 2 * curve.bytes), RR_ERR_REQUEST);
    EXPECT_EQ(ask(RR_EC_GENERATE, 0, subject.sealed_key.size()), RR_ERR_REQUEST); // not blank
}

// ---- The published vectors ----

Bytes hash(const std::string &name, const Bytes &message)
{
    Bytes digest(EVP_MAX_MD_SIZE);
    size_t size = 0;

    support::require(EVP_Q_digest(nullptr, name.c_str(), nullptr, message.data(), message.size(),
                                  digest.data(), &size),
                     "hash with " + name);
    digest.resize(size);
    return digest;
}

// RFC 6979, section 3.2, for a first candidate that is in range.
Number deterministic_nonce(const Subject &subject, const std::string &hash_name)
{
    const EVP_MD *function = EVP_get_digestbyname(hash_name.c_str());
    const size_t width = subject.curve.bytes;
    Bytes v(EVP_MD_get_size(function), 1), key(v.size()), z = subject.input, candidate;
    const auto mac = [&](const Bytes &data) {
        Bytes result(key.size());

        HMAC(function, key.data(), static_cast<int>(key.size()), data.data(), data.size(),
             result.data(), nullptr);
        return result;
    };

    z.resize(std::min(z.size(), width));
    z = (Number::from_bytes(z) % subject.curve.order).bytes(width);
    for (const uint8_t round : {0, 1}) {
        key = mac(joined(joined(joined(v, {round}), subject.private_key), z));
        v = mac(v);
    }
    while (candidate.size() < width)
        candidate = joined(candidate, v = mac(v));
    candidate.resize(width);
    return Number::from_bytes(candidate);
}

Bytes sign_case(Subject &subject, const nlohmann::json &fields)
{
    subject.input = from_hex(fields.at("in").get<std::string>());
    if (subject.curve.is_edwards())
        return subject.run().output;
    subject.input = hash(fields.at("hash"), subject.input);
    const Number k = fields.contains("k")
                         ? Number::from_bytes(from_hex(fields.at("k").get<std::string>()))
                         : deterministic_nonce(subject, fields.at("hash"));

    return sign_with_nonce(subject, k).output;
}

// With d as its nonce, an engine computes the public key's x and checks y against the curve.
void check_public_key(Subject &subject, const Bytes &encoded)
{
    if (subject.curve.is_edwards()) {
        EXPECT_EQ(public_half(subject.curve, subject.private_key), encoded);
        return;
    }
    Bytes r = sign_with_nonce(subject, Number::from_bytes(subject.private_key)).output;

    r.resize(subject.curve.bytes);
    EXPECT_TRUE(std::ranges::equal(r, std::span(encoded).subspan(1, r.size())));
}

using Vectors = CurveTest;
FOR_EVERY_CURVE(Vectors);

TEST_P(Vectors, AreReproduced)
{
    const std::string name =
        curve.is_edwards() ? "Ed25519" : "P-" + std::to_string(8 * curve.bytes);
    size_t keys = 0, cases = 0;

    for (const std::string source : {"nist-ecdsa-siggen-186-3", "nist-ecdsa-keypair-186-3",
                                     "rfc6979", "rfc8032", "ed25519-sign-input"}) {
        std::ifstream file(SHARED_VECTORS "/curves/" + source + ".jsonl");

        if (!file)
            GTEST_SKIP() << source << " is not in " SHARED_VECTORS "/curves";
        for (std::string line; std::getline(file, line);) {
            const auto record = nlohmann::json::parse(line);

            if (record.at("curve") != name)
                continue;
            Subject subject(curve, from_hex(record.at("private").get<std::string>()));

            check_public_key(subject, from_hex(record.at("public").get<std::string>()));
            for (const auto &fields : record.at("cases"))
                EXPECT_EQ(support::to_hex(sign_case(subject, fields)), fields.at("out")) << line;
            keys++;
            cases += record.at("cases").size();
        }
    }
    EXPECT_EQ(keys, curve.is_edwards() ? 274U : 86U);
    EXPECT_EQ(cases, curve.is_edwards() ? 274U : 85U);
}

} // namespace
} // namespace curves
