// SPDX-License-Identifier: MIT OR GPL-2.0-only
// No input may choose what is multiplied, in any phase: a CPU's time can depend on its operands.
#include "interpreted_test.h"
#include "operands/operands.h"

#include <algorithm>

namespace checker
{
namespace
{

using Phases = std::set<std::string>;

const Number short_result = 0x0123456789abcdef; // below both primes

PrivateOperation current(const rr_engine &engine, bool repeats_seed = false)
{
    return [&engine, repeats_seed](Subject &subject, const StepVisitor &visit) {
        Runner runner(subject.master_key, [&](const Step &step) {
            const auto phase = [&](uint32_t number) {
                return rr_phase_of_step(engine.size_classes, step.key, number);
            };

            return visit({address_of(engine.step), step.key, subject.sealed_key.size(), step.work,
                          sizeof(*step.work), step.master_key, step.number,
                          phase(step.number)->name, phase(step.number) != phase(step.number + 1)});
        });

        if (repeats_seed)
            runner.draw_nonce = draw_same_seed;
        EXPECT_EQ(subject.run(runner, false), RR_OK);
    };
}

using InterpretedOperands = InterpretedTest;

TEST_P(InterpretedOperands, AreDeterminedByNoInput)
{
    for (const unsigned bits : class_bits) {
        const Subject subject(bits, bits, 65537);
        OperandCheck check(engine, current(engine), subject, is_full_run());
        const std::pair<const char *, Number> results[] = {
            {"below both primes", short_result},
            {"0", 0},
            {"1", 1},
            {"n - 1", subject.n - 1},
            {"just above a prime", std::min(subject.p, subject.q) + 1},
        };

        for (const auto &[name, result] : results) {
            EXPECT_EQ(check.phases_determined_by(result), Phases{})
                << 2 * bits << " bits, the result " << name;
            if (bits != class_bits[0] && !is_full_run())
                break;
        }
    }
}

// A mask that was only as long as the prime would leave the upper limbs to the input.
TEST_P(InterpretedOperands, AreDeterminedByNoInputWithUnequalPrimes)
{
    // A 424-bit number's top limb has only 8 bits, so one of hundreds may well repeat twice.
    constexpr int repeats = 5;

    for (const Subject &subject : {Subject(424, 1000, 3), Subject(1000, 424, 3)}) {
        OperandCheck check(engine, current(engine), subject, is_full_run());

        EXPECT_EQ(check.phases_determined_by(1, repeats), Phases{}) << subject.p.bits();
    }
}

// The first control.
TEST_P(InterpretedOperands, AreDeterminedIfTheSeedRepeats)
{
    OperandCheck check(engine, current(engine, true), Subject(1024, 1024, 65537), false);

    EXPECT_TRUE(std::ranges::includes(check.phases_determined_by(short_result),
                                      Phases{"table", "power", "recombine", "check"}));
}

// The second.
TEST_P(InterpretedOperands, AreDeterminedInTheReleasedEngine)
{
#ifdef HAVE_RELEASED_ENGINES
    const auto released = [&](Subject &subject, StepVisitor visit) {
        Bytes block = subject.c.bytes(subject.size());
        const auto check_value =
            derive_block(subject.master_key.data(), RR_PURPOSE_CHECK_VALUE, nullptr);
        const auto run_step = [](void *visitor, const pending_step *step) -> int {
            return (*static_cast<StepVisitor *>(visitor))(*step);
        };
        const released_job job{engine.name,
                               subject.sealed_key.data(),
                               block.data(),
                               subject.master_key.data(),
                               check_value.data(),
                               run_step,
                               &visit};

        EXPECT_TRUE(run_released(&job));
        subject.output = Number::from_bytes(block);
    };
    OperandCheck check(engine, released, Subject(1024, 1024, 65537), false);
    const Phases for_short_result = check.phases_determined_by(short_result);

    EXPECT_TRUE(std::ranges::includes(for_short_result, Phases{"recombine", "check"}));
    EXPECT_TRUE(check.phases_determined_by(0).contains("power"));
#else
    GTEST_SKIP() << "the build could not read release 1.1 from the repository's history";
#endif
}

FOR_EVERY_ENGINE(InterpretedOperands);

} // namespace
} // namespace checker
