// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Follows whole operations of every engine, in its user and kernel builds, under the leak checker.
// A full run prints each engine's counts of instructions. The kernel build is assembled as for
// return thunks; without them, "ret; int3" takes the place of each jump to the thunk.
#include "interpreted_test.h"
#include "leaks/leak_checker.h"

#include <cstring>
#include <iostream>

namespace checker
{
namespace
{

// The engines that compute in the GPRs. Any other must keep secrets out of them.
bool computes_in_gprs(const rr_engine &engine)
{
    return std::string_view(engine.name) != "ifma";
}

// The same source assembled with RR_KERNEL, and linked in under a prefix.
rr_engine kernel_build_of(rr_engine engine)
{
    const std::string stem = std::string("kernel_rr_") + engine.build;

    engine.step = reinterpret_cast<rr_step_function *>(symbol_address(stem + "_step"));
    engine.exit_offset = reinterpret_cast<const uint32_t *>(symbol_address(stem + "_exit_offset"));
    return engine;
}

// One build of one engine, and the traces that together reach all of it.
class Traces
{
public:
    LeakChecker checker;

    Traces(const rr_engine &user_build, const rr_engine &checked_build)
        : checker(checked_build, computes_in_gprs(user_build)), engine(user_build)
    {
    }

    void trace_short_jobs(Subject &subject)
    {
        Runner runner(subject.master_key, [&](const Step &step) { return checker.run_step(step); });

        checker.publishable = {};
        EXPECT_EQ(rr_probe(&runner, &subject.work), RR_OK);
        EXPECT_EQ(rr_authenticate(&runner, &subject.work, subject.key()), RR_OK);

        subject.sealed_key.back() ^= 1;
        EXPECT_EQ(rr_authenticate(&runner, &subject.work, subject.key()), RR_ERR_TAG);
        EXPECT_EQ(subject.run(runner), RR_ERR_TAG);
        subject.sealed_key.back() ^= 1;

        runner.check_value[0] ^= 1;
        EXPECT_EQ(rr_probe(&runner, &subject.work), RR_ERR_NO_KEY);
        EXPECT_EQ(subject.run(runner), RR_ERR_NO_KEY);
    }

    // Traces every step, or only those from the result's check on. Returns the last step's number.
    uint32_t trace_operation(Subject &subject, bool whole, bool with_rejection_key)
    {
        uint32_t last = 0;
        const Runner runner(subject.master_key, [&](const Step &step) {
            last = step.number;
            return (whole || subject.result_is_sealed()) && is_worth_tracing(engine, step)
                       ? checker.run_step(step)
                       : run_fastest(engine, step);
        });

        checker.publishable = {to_little_endian(subject.m, subject.result_bytes()), {}};
        if (with_rejection_key)
            checker.publishable.rejection_key = subject.rejection_key();
        EXPECT_EQ(subject.run(runner, with_rejection_key), RR_OK);
        EXPECT_TRUE(subject.output == subject.m);
        return last;
    }

    // Each error fails exactly one of the checks.
    void trace_failed_checks(Subject &subject, uint32_t last_step)
    {
        Runner::StepFunction once_sealed;
        bool started = false;
        Runner runner(subject.master_key, [&](const Step &step) {
            if (step.number == 0 && std::exchange(started, true))
                return RR_FAULT; // no second attempt
            return subject.result_is_sealed() ? once_sealed(step) : run_fastest(engine, step);
        });
        const auto expect_fault = [&](Runner::StepFunction function) {
            once_sealed = std::move(function);
            started = false;
            checker.forget_keystreams();
            EXPECT_EQ(subject.run(runner), RR_ERR_FAULT);
        };

        runner.draw_nonce = draw_same_seed; // so that run_fastest exponentiates only once
        checker.publishable = {};
        for (const Number &error : {subject.n, subject.p, subject.q}) {
            bool tampered = false;

            expect_fault([&](const Step &step) {
                if (!std::exchange(tampered, true))
                    subject.replace_sealed_result(subject.m + error);
                return checker.run_step(step);
            });
        }
        expect_fault([&](const Step &step) { // as if a glitch had skipped the checks
            std::memcpy(RR_TWIN(step.work, step), &last_step, sizeof(last_step));
            return checker.run_step({step.key, step.work, last_step});
        });
        expect_fault([&](const Step &step) { // a flip that is noticed some calls deep
            step.work->sealed_result[0] ^= 1;
            return checker.run_step(step);
        });
        expect_fault([&](const Step &step) { // as if the master key had been lost
            RR_TWIN(step.work, check_value)[0] = step.work->check_value[0] ^= 1;
            EXPECT_EQ(checker.run_step(step), RR_NO_KEY);
            return RR_FAULT;
        });
    }

    // Abandons every step a few times, at seeded instructions, before letting it finish.
    uint64_t trace_abandoned_steps(Subject &subject, unsigned tries_per_step)
    {
        std::mt19937_64 random;
        uint64_t abandoned = 0;
        unsigned tries = 0;
        const Runner runner(subject.master_key, [&](const Step &step) {
            const bool abandons = tries++ < tries_per_step;
            // Half of the points are spread evenly by magnitude, to catch the short steps too.
            const uint64_t span =
                1 + (checker.statistics.longest_step >> (random() % 2 ? 0 : random() % 12));
            const rr_outcome outcome =
                checker.run_step(step, abandons ? random() % span : LeakChecker::never);

            abandoned += outcome == RR_RESTART;
            if (outcome != RR_RESTART && abandons)
                return RR_RESTART; // it finished first; a rerun must be harmless even so
            if (!abandons)
                tries = 0;
            return outcome;
        });

        checker.publishable = {to_little_endian(subject.m, subject.result_bytes()),
                               subject.rejection_key()};
        EXPECT_EQ(subject.run(runner), RR_OK);
        EXPECT_TRUE(subject.output == subject.m);
        return abandoned;
    }

private:
    const rr_engine &engine;
};

void report(const Subject &subject, const Statistics &statistics)
{
    std::cout << rr_rsa(subject.key())->modulus_bits << " bits, interpreted: " << statistics.steps
              << " steps, " << statistics.instructions << " instructions, "
              << statistics.longest_step << " in the longest step; a GPR holds a secret during "
              << statistics.with_secret_gpr << ", at most " << statistics.longest_secret_gpr_run
              << " in a row\n";
}

void check_build(const rr_engine &engine, const rr_engine &build)
{
    Traces traces(engine, build);

    for (const unsigned bits : class_bits) {
        SCOPED_TRACE(bits);
        Subject subject(bits, bits, 65537);

        traces.trace_short_jobs(subject);
        traces.checker.statistics = {};
        const uint32_t last_step = traces.trace_operation(subject, true, false);
        report(subject, traces.checker.statistics);
        traces.trace_failed_checks(subject, last_step);
        for (const Number &e : {Number(3), longest_exponent()}) {
            Subject other(bits, bits, e);

            traces.trace_operation(other, is_full_run(), true);
        }
    }
    Subject lopsided(424, 600, 65537);
    traces.trace_operation(lopsided, true, true);

    for (const uintptr_t address : traces.checker.unreached())
        ADD_FAILURE() << Violation(address, "no trace reached this instruction").what();
}

class InterpretedEngine : public InterpretedTest
{
protected:
    // The builds of an engine differ only in their AES, which the kernel build's traces cover.
    void SetUp() override
    {
        const std::string_view test = testing::UnitTest::GetInstance()->current_test_info()->name();

        if (!is_full_run() && &engine != rr_engine_named(engine.name) &&
            !test.starts_with("LeaksNothingInKernelBuild"))
            GTEST_SKIP() << "this CPU would choose another build; a full run takes both";
    }
};

TEST_P(InterpretedEngine, LeaksNothingInUserBuild)
{
    check_build(engine, engine);
}

TEST_P(InterpretedEngine, LeaksNothingInKernelBuild)
{
    check_build(engine, kernel_build_of(engine));
}

// Needs no labels, so it backs them up, and shows that the marked verdicts hide no other branch.
TEST_P(InterpretedEngine, HasOneTraceForAllSecrets)
{
    const auto trace_hash = [&](unsigned bits, const Number &e, unsigned seed) {
        Traces traces(engine, engine);
        Subject subject(bits, bits, e, seed);

        traces.trace_operation(subject, true, true);
        return traces.checker.statistics.trace_hash;
    };

    for (const unsigned bits : affordable_classes())
        EXPECT_EQ(trace_hash(bits, 65537, 0), trace_hash(bits, 65537, 1)) << bits;
    // The control: the engines do branch on the public exponent.
    EXPECT_NE(trace_hash(class_bits[0], 65537, 0), trace_hash(class_bits[0], 3, 0));
}

TEST_P(InterpretedEngine, SurvivesAbandonedSteps)
{
    for (const unsigned bits : affordable_classes()) {
        const rr_engine build = kernel_build_of(engine);
        Traces traces(engine, build);
        Subject subject(bits, bits, 65537);
        const uint32_t last_step = traces.trace_operation(subject, true, true);
        const uint64_t abandoned = traces.trace_abandoned_steps(subject, support::count(8, 16));

        std::cout << 2 * bits << " bits, interpreted: " << abandoned << " steps abandoned\n";
        EXPECT_GT(abandoned, last_step);
    }
}

// Seeded points would seldom fall in the entry, the master key's fetch or the exit.
TEST_P(InterpretedEngine, SurvivesAbandonmentAtEveryInstructionOfAProbe)
{
    LeakChecker checker(kernel_build_of(engine), computes_in_gprs(engine));
    uint64_t point = 0;
    const Runner runner({1, 2, 3},
                        [&](const Step &step) { return checker.run_step(step, point++); });
    rr_work work{};

    EXPECT_EQ(rr_probe(&runner, &work), RR_OK); // once the point is past the wipe
    EXPECT_GT(point, 100);
}

// What makes an interpreted trace evidence about the real one.
TEST_P(InterpretedEngine, AgreesWithTheCpuAfterEveryStep)
{
    if (const char *feature = rr_engine_missing_feature(&engine))
        GTEST_SKIP() << "this CPU lacks " << feature;
    for (const unsigned bits : class_bits) {
        Subject subject(bits, bits, longest_exponent());
        const Runner runner(subject.master_key, [&](const Step &step) {
            if (!is_worth_tracing(engine, step))
                return engine.step(step.key, step.work, step.number);
            rr_work other = *step.work;
            const rr_outcome interpreted = interpret_step(engine, step);

            std::swap(other, *step.work);
            EXPECT_EQ(engine.step(step.key, step.work, step.number), interpreted);
            EXPECT_EQ(std::memcmp(&other, step.work, sizeof(other)), 0) << "step " << step.number;
            return interpreted;
        });

        EXPECT_EQ(subject.run(runner), RR_OK);
    }
}

INSTANTIATE_TEST_SUITE_P(, InterpretedEngine, testing::ValuesIn(build_names()),
                         [](const auto &build) { return build.param; });

} // namespace
} // namespace checker
