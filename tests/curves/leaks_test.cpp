// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Follows whole operations of every curve, in the user and kernel builds, under the leak checker.
#include "../checker/leaks/leak_checker.h"
#include "curve_test.h"

#include <iostream>

namespace curves
{
namespace
{

using checker::LeakChecker;

class Traces
{
public:
    LeakChecker checker;
    const StepFunction checked = [this](const Step &step) { return checker.run_step(step); };

    explicit Traces(const rr_engine &engine) : checker(engine, true) {}

    Result run(Subject &subject, const StepFunction &run_step)
    {
        checker.publishable = {subject.expected_in_work(), {}};
        return subject.run(run_step);
    }

    void trace(Subject &subject) { EXPECT_EQ(run(subject, checked).output, subject.expected()); }

    // Nothing may be published.
    void trace_refusals(Subject &subject)
    {
        checker::Runner runner(subject.master, checked);

        checker.publishable = {};
        EXPECT_EQ(rr_probe(&runner, &subject.work), RR_OK);
        EXPECT_EQ(rr_authenticate(&runner, &subject.work, subject.key()), RR_OK);
        runner.check_value[0] ^= 1;
        EXPECT_EQ(rr_probe(&runner, &subject.work), RR_ERR_NO_KEY);

        subject.sealed_key.back() ^= 1;
        EXPECT_EQ(subject.run(checked).status, RR_ERR_TAG);
        subject.sealed_key.back() ^= 1;

        const Result flipped = subject.run([&](const Step &step) {
            step.work->input[0] ^= 1;
            return checked(step);
        });
        EXPECT_EQ(flipped.status, RR_ERR_FAULT);

        subject.generates = true;
        const Result master_key_lost = subject.run([&](const Step &step) {
            RR_TWIN(step.work, check_value)[0] = step.work->check_value[0] ^= step.number;
            return checked(step);
        });
        EXPECT_EQ(master_key_lost.status, RR_ERR_NO_KEY);
        subject.generates = false;
    }
};

class Leaks : public CurveTest
{
protected:
    void trace_all_of(const rr_engine &engine)
    {
        Traces traces(engine);
        Subject subject(curve);

        traces.trace(subject);
        std::cout << curve.name() << ": " << traces.checker.statistics.instructions
                  << " instructions in " << traces.checker.statistics.steps << " steps\n";
        subject.seed[0]++;
        traces.trace_refusals(subject);
        if (curve.is_edwards()) { // the nonce's last step has nothing left to hash
            subject.input = random.bytes(RR_ED25519_STEP_BYTES - 60);
            traces.trace(subject);
        }
        subject.generates = true;
        traces.trace(subject);
        for (const uintptr_t address : traces.checker.unreached())
            ADD_FAILURE() << "no trace reaches " << checker::source_line(address);
    }
};
FOR_EVERY_CURVE(Leaks);

TEST_P(Leaks, NoneInTheUserBuild)
{
    trace_all_of(curve.engine);
}

TEST_P(Leaks, NoneInTheKernelBuild)
{
    trace_all_of(other_build(curve.engine, "kernel_rr_" + curve.name()));
}

TEST_P(Leaks, NoneWhenStepsAreAbandoned)
{
    Traces traces(curve.engine);
    Subject subject(curve);
    size_t abandoned = 0;

    for (const bool generates : {false, true}) {
        subject.generates = generates;
        const Result result = traces.run(subject, [&](const Step &step) {
            for (size_t i = 0; i < support::count(4, 200); i++) {
                const uint64_t after = random.below(400'000 >> random.below(12));

                abandoned += traces.checker.run_step(step, after) == RR_RESTART;
            }
            return traces.checked(step);
        });

        EXPECT_EQ(result.output, subject.expected());
    }
    EXPECT_GT(abandoned, 0U);
}

// The comparison uses none of the checker's labels, so it would show a verdict that was none.
TEST_P(Leaks, OtherSecretsGiveTheSameBranchesAndAddresses)
{
    Bytes shared_buffer = Subject(curve).input;
    const auto trace_hash = [&](Subject subject, bool generates) {
        Traces traces(curve.engine);

        std::ranges::copy(subject.input, shared_buffer.begin());
        subject.input.swap(shared_buffer);
        subject.generates = generates;
        traces.trace(subject);
        subject.input.swap(shared_buffer);
        return traces.checker.statistics.trace_hash;
    };
    const Subject first(curve, 1), second(curve, Number(1).bytes(curve.bytes), 2);
    const uint64_t signing = trace_hash(first, false), generating = trace_hash(first, true);

    EXPECT_EQ(trace_hash(second, false), signing);
    EXPECT_EQ(trace_hash(second, true), generating);
    EXPECT_NE(signing, generating);
}

// With the same seed, size and tail, these all have the same operation key.
TEST(Keystream, IsNotSharedByTwoMessages)
{
    Subject subject(curve_named("ed25519_mulx"));
    Traces traces(subject.curve.engine);
    std::vector<Bytes> nonces;

    for (const uint8_t first_byte : {0, 1}) {
        subject.input[0] = first_byte;
        const Result result = traces.run(subject, [&](const Step &step) {
            subject.input[1]++; // a run that a restart discards, on yet another message
            EXPECT_EQ(traces.checker.run_step(step, 90'000), RR_RESTART);
            subject.input[1]--;
            nonces.emplace_back(std::begin(step.work->nonce), std::end(step.work->nonce));
            return traces.checked(step);
        });

        EXPECT_EQ(result.output, subject.expected());
    }
    EXPECT_EQ(nonces.at(0), nonces.at(1));
}

// In the order of builds/planted_leaks.asm, after the engine with none.
TEST(PlantedLeaks, AreEachReported)
{
    const std::array complaints = {"",
                                   "stores a secret that is not ciphertext",
                                   "a secret chooses a branch",
                                   "a secret chooses an address",
                                   "publishes something other than the checked result",
                                   "publishes something other than the checked result",
                                   "publishes something other than the checked result",
                                   "rr_work.frame is 0 with a secret in"};
    Subject subject(curve_named("p256_mulx"));

    for (uint32_t leak = 0; leak < complaints.size(); leak++) {
        Traces traces(other_build(subject.curve.engine, "rr_p256_planted"));
        std::string report;

        try {
            traces.run(subject, [&](const Step &step) {
                step.work->message_blocks = leak;
                return traces.checked(step);
            });
        } catch (const checker::Violation &violation) {
            report = violation.what();
        }
        EXPECT_EQ(report.empty(), leak == 0) << report;
        EXPECT_NE(report.find(complaints.at(leak)), std::string::npos) << report;
    }
}

} // namespace
} // namespace curves
