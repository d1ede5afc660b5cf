// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Flips bits all through operations of every engine and size class, and judges each on its own.
//
// The faulted step is interpreted, and later ones run on the CPU if it can. The second attempt that
// would follow an error is suppressed, since it would hide the first. Every run must give the right
// answer or none.
//
// After each run, the working state and the stack are scanned for secrets, and so is the XOR of
// each changed block with every other, which shows up keystream that was used twice.
#include "faults/injector.h"
#include "interpreted_test.h"

#include <algorithm>
#include <iostream>

namespace checker
{
namespace
{

enum class Target { Register, Slot, Blinding, Recombination, Release };

struct Share {
    Target target;
    const char *name;
    unsigned tenths;
};

constexpr Share shares[] = {
    {Target::Register, "a register", 4},   {Target::Slot, "a sealed slot", 2},
    {Target::Blinding, "the blinding", 1}, {Target::Recombination, "the recombination", 2},
    {Target::Release, "the release", 1},
};

class FaultPicker
{
public:
    const Survey survey;

    FaultPicker(const rr_engine &engine, Subject &subject)
        : survey(engine, subject), result_bytes(subject.result_bytes())
    {
    }

    uint32_t release_step() const { return survey.lengths.size() - 1; }

    // Steps are drawn evenly, not by length, so that the short ones get their share.
    Fault at(Target target)
    {
        const uint32_t step = random() % survey.lengths.size();
        const unsigned bit = random() % 512;

        switch (target) {
        case Target::Blinding:
            // An engine without that phase blinds as it begins its table.
            return {moment_in_phase(survey.phases[1]->name), Area::Registers, NO_REGISTER, bit};
        case Target::Recombination:
            return {moment_in_phase("recombine"), Area::Registers, NO_REGISTER, bit};
        case Target::Slot:
            return {moment_in(step), Area::Work, sealed_offset(), bit % 8};
        case Target::Release:
            return {moment_in(release_step()), Area::Registers, NO_REGISTER, bit};
        default:
            return {moment_in(step), Area::Registers, NO_REGISTER, bit};
        }
    }

private:
    const size_t result_bytes;
    std::mt19937_64 random;

    Moment moment_in(uint32_t step) { return {step, random() % survey.lengths[step]}; }

    size_t sealed_offset()
    {
        const size_t choice = random() % (result_bytes + survey.slot_offsets.size());

        return choice < result_bytes ? offsetof(rr_work, sealed_result) + choice
                                     : survey.slot_offsets[choice - result_bytes];
    }

    Moment moment_in_phase(std::string_view name)
    {
        for (;;) {
            const uint32_t step = random() % survey.phases.size();

            if (survey.phases[step]->name == name)
                return moment_in(step);
        }
    }
};

struct Counts {
    std::map<Effect, unsigned> effects;
    unsigned secrets_until_wiped = 0;
};

Counts inject_many(Injector &injector, FaultPicker &picker, Target target, unsigned count)
{
    std::vector<Fault> faults(count);
    Counts counts;

    std::ranges::generate(faults, [&] { return picker.at(target); });
    std::ranges::stable_sort(faults, {}, &Fault::moment);
    for (const Fault &fault : faults) {
        const Outcome outcome = injector.inject(fault);

        EXPECT_LE(outcome.effect, Effect::Crash) << injector.describe();
        EXPECT_EQ(outcome.secret_at_end, "") << injector.describe();
        counts.effects[outcome.effect]++;
        counts.secrets_until_wiped += !outcome.secret_after_step.empty();
    }
    return counts;
}

// Larger classes share the code and cost far more, so they get fewer.
unsigned fault_count(unsigned bits)
{
    return bits == class_bits[0] ? support::count(250, 10'000) : support::count(20, 2'000);
}

using InterpretedFaults = InterpretedTest;

TEST_P(InterpretedFaults, ReleaseNoWrongResultAndLeaveNoSecret)
{
    for (const unsigned bits : class_bits) {
        Subject subject(bits, bits, 65537);
        FaultPicker picker(engine, subject);
        Injector injector(engine, subject);

        // Resuming from the recording must not in itself cause an error.
        ASSERT_EQ(injector.inject({.moment = {1, ~0ULL}}).effect, Effect::RightAnswer);
        for (const Share &share : shares) {
            const unsigned count = fault_count(bits) * share.tenths / 10;
            Counts counts = inject_many(injector, picker, share.target, count);

            std::cout << 2 * bits << " bits, " << count << " faults in " << share.name << ": "
                      << counts.effects[Effect::RightAnswer] << " right, "
                      << counts.effects[Effect::Error] << " errors, "
                      << counts.effects[Effect::Crash] << " crashes, "
                      << counts.effects[Effect::WrongAnswer] << " wrong; "
                      << counts.secrets_until_wiped << " exposed a secret until the wipe"
                      << std::endl;
        }
    }
}

// No check follows the release, so a full run flips a bit at every one of its instructions.
TEST_P(InterpretedFaults, SpoilNoAnswerInTheRelease)
{
    Subject subject(class_bits[0], class_bits[0], 65537);
    const FaultPicker picker(engine, subject);
    Injector injector(engine, subject);
    const uint64_t length = picker.survey.lengths.back();
    std::mt19937 random;
    unsigned errors = 0;

    for (uint64_t at = 0; at < length; at += support::count(499, 1)) {
        const unsigned bit = random() % 512;
        const Outcome outcome =
            injector.inject({{picker.release_step(), at}, Area::Registers, NO_REGISTER, bit});

        EXPECT_LE(outcome.effect, Effect::Crash) << injector.describe();
        EXPECT_EQ(outcome.secret_after_step, "") << injector.describe();
        errors += outcome.effect == Effect::Error;
    }
    std::cout << length << " instructions; " << errors << " errors\n";
    EXPECT_GT(errors, 0U);
}

// The control: with every check made to pass, the same faults must be seen to give the key away.
TEST_P(InterpretedFaults, DiscloseTheKeyWithoutTheCheck)
{
    Subject subject(class_bits[0], class_bits[0], 65537);
    FaultPicker picker(engine, subject);
    Injector injector(engine, subject);

    injector.forced_onward = picker.survey.verdicts;
    injector.forced_onward.insert(picker.survey.comparisons.begin(),
                                  picker.survey.comparisons.end());
    for (const Target target :
         {Target::Register, Target::Slot, Target::Blinding, Target::Recombination}) {
        int tries = 0;

        while (injector.inject(picker.at(target)).effect != Effect::KeyDisclosed)
            ASSERT_LT(++tries, 50) << static_cast<int>(target);
    }
}

FOR_EVERY_ENGINE(InterpretedFaults);

TEST(SecretScan, FindsAPrimeAsItLiesAndUnderKeystreamUsedTwice)
{
    const Subject subject(class_bits[0], class_bits[0], 65537);
    const Bytes nonce(RR_PARAMETER_BYTES), p = to_little_endian(subject.p, class_bits[0] / 8);
    const Bytes clean = support::Random(1).bytes(4096);
    const SecretScan scan(subject, nonce.data());
    Bytes plain = clean, reused = clean;

    for (size_t i = 0; i < 8; i++) {
        plain[1001 + i] = p[8 + i];
        reused[1024 + i] = clean[2048 + i] ^ p[i];
    }
    EXPECT_EQ(scan.find(clean), "");
    EXPECT_EQ(scan.find(plain, {clean}), "p at byte 1001");
    EXPECT_EQ(scan.find(reused), "p as the XOR of two blocks");
    EXPECT_EQ(scan.find(reused, {clean}), "p as the XOR of two blocks");
}

} // namespace
} // namespace checker
