// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What each operation derives from its random seed: the blinding value and the nonce.
#include "interpreted_test.h"

#include <algorithm>
#include <set>

namespace checker
{
namespace
{

using InterpretedBlinding = InterpretedTest;

// A blinding value that was a multiple of the prime would fail the check.
TEST_P(InterpretedBlinding, SuitsTheSmallestPrimes)
{
    const Number large = Subject(class_bits[0], class_bits[0], 65537).p;

    for (const auto &key :
         {support::RsaKey::from_primes(3, large), support::RsaKey::from_primes(large, 5)}) {
        Subject subject(key, 0);
        Runner runner(subject.master_key,
                      [&](const Step &step) { return run_fastest(engine, step); });

        runner.note_fault = [](void *) { ADD_FAILURE() << "an attempt failed its check"; };
        for (unsigned i = 0; i < 20; i++) {
            subject.choose_result(subject.m + 1);
            ASSERT_EQ(subject.run(runner), RR_OK);
            EXPECT_TRUE(subject.output == subject.m);
        }
    }
}

// The check multiplies by r^e, so a fault that made it 0 would pass a result that is 0 mod p.
TEST_P(InterpretedBlinding, IsRefusedIfAFaultMakesItZero)
{
    // Where each engine has r^(e - 1) as the routine that computes it returns.
    const bool is_ifma = std::string_view(engine.name) == "ifma";
    const auto raisers = symbols_containing(is_ifma ? "raise_to_e_less_one" : "raise_through_e");
    const unsigned accumulator = ZMM0 + (is_ifma ? 16 : 7), registers = is_ifma ? 5 : 4;
    Subject subject(class_bits[0], class_bits[0], 65537);
    std::string last_phase;
    const Runner runner(subject.master_key, [&](const Step &step) {
        if (step.number == 0 && !last_phase.empty())
            return RR_FAULT; // no second attempt
        last_phase = phase_name(engine, step);
        if (step.number != 1)
            return run_fastest(engine, step);
        Machine machine;
        uintptr_t after_call = 0;

        for (enter_step(machine, engine, step); !machine.returned(); machine.advance()) {
            const Instruction &instruction = machine.instruction();

            if (instruction.action == Action::Call &&
                std::ranges::count(raisers, instruction.target))
                after_call = instruction.address + instruction.length;
            if (instruction.address == after_call)
                std::fill_n(&machine.registers[accumulator], registers, Value{});
        }
        return static_cast<rr_outcome>(machine.registers[RAX].d[0]);
    });

    EXPECT_EQ(subject.run(runner), RR_ERR_FAULT);
    EXPECT_EQ(last_phase, "check");
}

FOR_EVERY_ENGINE(InterpretedBlinding);

using InterpretedNonce = InterpretedTest;

// As after a snapshot of a virtual machine has been restored.
TEST_P(InterpretedNonce, DiffersForAnotherKeyOrInputThoughTheSeedRepeats)
{
    Subject subject(class_bits[0], class_bits[0], 65537), resealed(subject, 0);
    std::set<Bytes> nonces;
    const auto run = [&](Subject &chosen) {
        Runner runner(chosen.master_key, [&](const Step &step) {
            if (step.number > 0)
                nonces.emplace(step.work->nonce, step.work->nonce + RR_PARAMETER_BYTES);
            return run_fastest(engine, step);
        });

        runner.draw_nonce = draw_same_seed;
        EXPECT_EQ(chosen.run(runner), RR_OK);
        return nonces.size();
    };

    ASSERT_TRUE(resealed.master_key == subject.master_key && resealed.c == subject.c);
    EXPECT_EQ(run(subject), 1U);
    EXPECT_EQ(run(subject), 1U) << "the control";
    EXPECT_EQ(run(resealed), 2U) << "another salt";
    subject.choose_result(subject.m + 1);
    EXPECT_EQ(run(subject), 3U) << "another input";
}

FOR_EVERY_ENGINE(InterpretedNonce);

} // namespace
} // namespace checker
