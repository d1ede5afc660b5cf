// SPDX-License-Identifier: MIT OR GPL-2.0-only
// No two released signatures share a nonce unless they are the same.
#include "curve_test.h"
#include "injector.h"

#include <set>

namespace curves
{
namespace
{

// r or R, which the nonce alone decides.
Bytes commitment(Bytes signature)
{
    support::require(!signature.empty(), "sign");
    signature.resize(signature.size() / 2);
    return signature;
}

using Nonces = CurveTest;
FOR_CURVES(Nonces, "p256_mulx", "p384_mulx", "ed25519_mulx"); // IFMA shares their derivation

// A Subject's generator always repeats.
TEST_P(Nonces, DependOnEveryBitOfTheInput)
{
    Subject subject(curve);
    const Bytes first = subject.run().output;
    std::set<Bytes> seen = {commitment(first)};

    for (size_t bit = 0; bit < 8 * subject.input.size(); bit++) {
        subject.input[bit / 8] ^= 1 << bit % 8;
        EXPECT_TRUE(seen.insert(commitment(subject.run().output)).second) << "bit " << bit;
        subject.input[bit / 8] ^= 1 << bit % 8;
    }
    EXPECT_EQ(subject.run().output, first);
}

TEST_P(Nonces, DifferBetweenKeysOfOneVault)
{
    Subject subject(curve);
    const Bytes first = commitment(subject.run().output);
    rr_key header = *subject.key();

    header.salt[0] ^= 1;
    subject.sealed_key = seal(curve, subject.master, header, Subject(curve, 1).private_key);
    EXPECT_NE(commitment(subject.run().output), first);
}

TEST_P(Nonces, GiveTheSameSignatureWhenStepsRestart)
{
    Subject subject(curve);
    const StepFunction run_step = fastest(curve.engine);

    if (curve.is_edwards())
        subject.input = random.bytes(size_t{3} * RR_ED25519_STEP_BYTES);
    const Result result = subject.run([&](const Step &step) {
        run_step(step);
        return run_step(step);
    });

    EXPECT_EQ(result.output, subject.expected());
}

using EcdsaNonces = CurveTest;
FOR_CURVES(EcdsaNonces, "p256_mulx", "p384_mulx");

TEST_P(EcdsaNonces, DependOnEveryBitOfTheSeed)
{
    Subject subject(curve);
    std::set<Bytes> seen = {commitment(subject.run().output)};

    for (size_t bit = 0; bit < size_t{8} * RR_PARAMETER_BYTES; bit++) {
        subject.seed.at(bit / 8) ^= 1 << bit % 8;
        EXPECT_TRUE(seen.insert(commitment(subject.run().output)).second) << "bit " << bit;
        subject.seed.at(bit / 8) ^= 1 << bit % 8;
    }
}

TEST(Salts, DifferBetweenTypesWhenTheGeneratorRepeats)
{
    std::set<Bytes> salts;

    for (const char *name : {"p256_mulx", "p384_mulx", "ed25519_mulx"}) {
        Subject subject(curve_named(name)); // each has the same master key and seed

        subject.generates = true;
        const Bytes made = subject.run().output;
        salts.emplace(&made.at(offsetof(rr_key, salt)), &made.at(offsetof(rr_key, reserved)));
    }
    EXPECT_EQ(salts.size(), 3U);
}

class ChangingMessage : public testing::Test
{
protected:
    Subject subject{curve_named("ed25519_mulx")};
    support::Random random{1};

    // Whatever is released must be the signature of the message before or after the change.
    void expect_either(const Result &result, size_t changed_byte)
    {
        const Bytes one = subject.expected();

        subject.input[changed_byte] ^= 1;
        EXPECT_TRUE(result.status == RR_ERR_FAULT || result.output == one ||
                    result.output == subject.expected())
            << "byte " << changed_byte << " of " << subject.input.size();
    }
};

TEST_F(ChangingMessage, BetweenAnyTwoStepsGivesARightSignatureOrNone)
{
    const StepFunction run_step = fastest(subject.curve.engine);
    const size_t size = size_t{2} * RR_ED25519_STEP_BYTES + 21;
    const uint32_t steps = 9;
    size_t errors = 0;

    for (const Bytes &message : {random.bytes(size), Bytes(size)}) {
        for (const size_t at : {size_t{0}, size / 2 - 60, size / 2, size - 6, size - 1}) {
            for (uint32_t change = 0; change < steps; change++) {
                for (uint32_t undo = change + 1; undo <= steps; undo++) {
                    subject.input = message;
                    const Result result = subject.run([&](const Step &step) {
                        subject.input[at] ^= step.number == change || step.number == undo;
                        return run_step(step);
                    });

                    errors += result.status == RR_ERR_FAULT;
                    expect_either(result, at);
                }
            }
        }
    }
    EXPECT_GT(errors, 0U);
}

TEST_F(ChangingMessage, WithinAStepGivesARightSignatureOrNone)
{
    Injector injector(subject);

    for (size_t i = 0; i < support::count(60, 5000); i++) {
        const size_t at = random.below(subject.input.size());
        const Outcome outcome = injector.inject(injector.any_moment(random), [&](Machine &) {
            subject.input[at] ^= 1;
            return true;
        });

        expect_either(outcome.result, at);
    }
}

TEST_F(ChangingMessage, WouldShareANonceWithoutTheChecksum)
{
    Injector injector(subject);
    const Bytes right = subject.expected();

    injector.forces_verdicts = true; // the change comes between the passes
    const Outcome outcome = injector.inject({0, 50'000}, [&](Machine &) {
        subject.input[0] ^= 1;
        return true;
    });

    EXPECT_NE(outcome.result.output, right);
    EXPECT_EQ(commitment(outcome.result.output), commitment(right));
}

// As if a glitch had sent a step to the wrong routine, or past it.
TEST(SkippedStep, GivesNoWrongSignature)
{
    Subject subject(curve_named("ed25519_mulx"));
    const StepFunction run_step = fastest(subject.curve.engine);

    // The second leaves only padding for each pass's last step.
    for (const size_t size : {RR_ED25519_AT_ONCE_BYTES + 1, 3 * RR_ED25519_STEP_BYTES - 40}) {
        subject.input.assign(size, 0);
        const uint32_t last = size < RR_ED25519_STEP_BYTES ? 4 : 10;

        for (uint32_t skipped = 0; skipped < last; skipped++) {
            const Result result = subject.run([&](const Step &step) {
                return step.number == skipped ? RR_MORE : run_step(step);
            });

            EXPECT_NE(result.status, RR_OK) << "step " << skipped << " for " << size << " bytes";
        }
    }
}

} // namespace
} // namespace curves
