// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Flips bits all through operations of every engine and size class.
#include "faults/injector.h"
#include "interpreted_test.h"

#include <iostream>

namespace checker
{
namespace
{

struct Share {
    Target target;
    const char *name;
    unsigned tenths;
};

constexpr Share shares[] = {
    {Target::Register, "a register", 4},       {Target::Slot, "a sealed slot", 2},
    {Target::InputResidue, "c mod p or q", 1}, {Target::Recombination, "the recombination", 2},
    {Target::Release, "the release", 1},
};

using Tally = std::map<Effect, unsigned>;

Tally inject_many(Injector &injector, Target target, unsigned count)
{
    Tally tally;

    for (unsigned i = 0; i < count; i++) {
        const Effect effect = injector.inject(injector.aim(target));

        EXPECT_NE(effect, Effect::WrongAnswer) << injector.description;
        EXPECT_NE(effect, Effect::KeyDisclosed) << injector.description;
        tally[effect]++;
    }
    return tally;
}

// Larger classes share the code and cost far more, so they get fewer.
unsigned fault_count(unsigned bits)
{
    return bits == class_bits[0] ? support::count(250, 10'000) : support::count(20, 2'000);
}

using InterpretedFaults = InterpretedTest;

TEST_P(InterpretedFaults, ReleaseNoWrongResult)
{
    for (const unsigned bits : class_bits) {
        Subject subject(bits, bits, 65537);
        Injector injector(engine, subject);

        // Resuming from the recording must not in itself cause an error.
        ASSERT_EQ(injector.inject({.moment = {1, ~0ULL}}), Effect::RightAnswer);
        for (const Share &share : shares) {
            const unsigned count = fault_count(bits) * share.tenths / 10;
            Tally tally = inject_many(injector, share.target, count);

            std::cout << 2 * bits << " bits, " << count << " faults in " << share.name << ": "
                      << tally[Effect::RightAnswer] << " right, " << tally[Effect::Error]
                      << " errors, " << tally[Effect::Crash] << " crashes, "
                      << tally[Effect::LateFlip] << " wrong after the check" << std::endl;
        }
    }
}

// The control: with the verdicts forced, the same faults must be seen to give the key away.
TEST_P(InterpretedFaults, DiscloseTheKeyWithoutTheCheck)
{
    Subject subject(class_bits[0], class_bits[0], 65537);
    Injector injector(engine, subject);

    injector.defeats_checks = true;
    for (const Target target :
         {Target::Register, Target::Slot, Target::InputResidue, Target::Recombination}) {
        int tries = 0;

        while (injector.inject(injector.aim(target)) != Effect::KeyDisclosed)
            ASSERT_LT(++tries, 50) << static_cast<int>(target);
    }
}

FOR_EVERY_ENGINE(InterpretedFaults);

} // namespace
} // namespace checker
