// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Whole operations of the IFMA engine, each under the interpreter and on the CPU.
#include "interpreter/runner.h"
#include "support/vault.h"

#include <gtest/gtest.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <algorithm>
#include <utility>

namespace
{

using namespace support;

struct Case {
    KeyShape shape;
    bool native;
};

void PrintTo(const Case &tested, std::ostream *out)
{
    *out << tested.shape.name << (tested.native ? "_native" : "_interpreted");
}

std::vector<Case> cases(const std::vector<KeyShape> &shapes)
{
    std::vector<Case> all;

    for (const KeyShape &shape : shapes) {
        all.push_back({shape, false});
        all.push_back({shape, true});
    }
    return all;
}

class IfmaOperation : public testing::TestWithParam<Case>
{
protected:
    const rr_engine &engine = *rr_engine_named("ifma");
    RsaKey key;
    Bytes sealed;
    checker::MasterKey master_key{};
    std::unique_ptr<rr_work> work = std::make_unique<rr_work>();
    std::function<void(const checker::Step &)> after_step = [](const checker::Step &) {};
    Bytes output;
    Bytes rejection_key = Bytes(RR_REJECTION_KEY_BYTES);

    void SetUp() override
    {
        const char *missing = rr_engine_missing_feature(&engine);

        if (GetParam().native && missing)
            GTEST_SKIP() << "this CPU lacks " << missing;
        const TestVault vault;
        key = seeded_key(GetParam().shape);
        sealed = dearmour(vault.seal(key));
        std::ranges::copy(vault.master_key(), master_key.begin());
    }

    const rr_key *header() const { return reinterpret_cast<const rr_key *>(sealed.data()); }

    rr_status run(const Bytes &input)
    {
        bool started = false;
        const checker::Runner runner(master_key, [&](const checker::Step &step) {
            if (step.number == 0 && std::exchange(started, true))
                return RR_FAULT; // a second attempt would only hide the first
            const rr_outcome outcome = GetParam().native
                                           ? engine.step(step.key, step.work, step.number)
                                           : checker::interpret_step(engine, step);
            after_step(step);
            return outcome;
        });

        output.assign(key.size(), 0);
        Bytes both = output;

        both.insert(both.end(), rejection_key.begin(), rejection_key.end());
        const rr_request request = rr_rsa_request(header(), both.data(), input.data(), true);
        const rr_status status = rr_private(&runner, work.get(), &request);
        output.assign(both.begin(), both.end() - RR_REJECTION_KEY_BYTES);
        rejection_key.assign(both.end() - RR_REJECTION_KEY_BYTES, both.end());
        return status;
    }

    Bytes expected_rejection_key(const Bytes &input) const
    {
        Bytes hash(SHA256_DIGEST_LENGTH);
        Bytes mac(SHA256_DIGEST_LENGTH);

        SHA256(key.d.bytes(key.size()).data(), key.size(), hash.data());
        HMAC(EVP_sha256(), hash.data(), hash.size(), input.data(), input.size(), mac.data(),
             nullptr);
        return mac;
    }

    // Has the check meet `forged` in place of m. CTR lets a test do that without the key.
    rr_status run_with_forged_result(const Number &m, const Number &forged)
    {
        const size_t size = 2 * size_t{rr_rsa(header())->prime_bytes};
        const Bytes before = m.bytes(size);
        const Bytes after = forged.bytes(size);
        Bytes last_seen(work->sealed_result, work->sealed_result + size);

        after_step = [&](const checker::Step &) {
            if (std::equal(last_seen.begin(), last_seen.end(), work->sealed_result))
                return;
            for (size_t i = 0; i < size; i++)
                work->sealed_result[size - 1 - i] ^= before[i] ^ after[i];
            std::copy_n(work->sealed_result, size, RR_TWIN(work, sealed_result));
            last_seen.assign(work->sealed_result, work->sealed_result + size);
        };
        return run(key.public_raw(m.bytes(key.size())));
    }
};

TEST_P(IfmaOperation, MatchesOpenSslOnEdgeInputs)
{
    std::vector<Bytes> inputs = key.edge_inputs();
    Random random(key.n.bits() + key.p.bits());

    if (!GetParam().native && !count(0, 1))
        inputs.clear(); // the interpreter takes up to a second for each
    inputs.push_back(random_below(random, key.n).bytes(key.size()));
    for (const Bytes &input : inputs) {
        ASSERT_EQ(run(input), RR_OK) << to_hex(input);
        EXPECT_EQ(output, key.private_raw(input));
        EXPECT_EQ(rejection_key, expected_rejection_key(input));
    }
}

INSTANTIATE_TEST_SUITE_P(, IfmaOperation, testing::ValuesIn(cases(key_shapes())),
                         testing::PrintToStringParamName());

using IfmaCheck = IfmaOperation;

TEST_P(IfmaCheck, PassesNothingButTheResultItself)
{
    const Number largest = key.n - 1;

    EXPECT_EQ(run_with_forged_result(largest, largest), RR_OK);
    EXPECT_EQ(output, largest.bytes(key.size()));

    EXPECT_EQ(run_with_forged_result(1, key.n + 1), RR_ERR_FAULT)
        << "right mod n, but not below it";
    EXPECT_EQ(run_with_forged_result(largest, largest - key.p), RR_ERR_FAULT) << "right mod p only";
    EXPECT_EQ(run_with_forged_result(largest, largest - key.q), RR_ERR_FAULT) << "right mod q only";
}

// Short keys of each size class, which are quick to make.
INSTANTIATE_TEST_SUITE_P(, IfmaCheck,
                         testing::ValuesIn(cases({{"Primes1024", 1024, 1024},
                                                  {"Primes1536", 1025, 512},
                                                  {"Primes2048", 512, 1537}})),
                         testing::PrintToStringParamName());

} // namespace
