// SPDX-License-Identifier: MIT OR GPL-2.0-only
// One flipped bit gives the right answer or none, and leaves no secret in memory.
#include "curve_test.h"
#include "injector.h"

#include <filesystem>
#include <iostream>
#include <set>
#include <sys/mman.h>
#include <unistd.h>

namespace curves
{
namespace
{

using namespace checker;

struct Counts {
    size_t right = 0, errors = 0, crashes = 0, secrets_left = 0;
    std::vector<std::string> wrong;
};

class Faults : public CurveTest
{
protected:
    Subject subject{curve};

    // Flips a bit of a register that an instruction is about to read: data, a pointer or a counter.
    Counts flip_registers(Injector &injector, const std::vector<Moment> &moments)
    {
        const Bytes right = subject.expected();
        Counts counts;

        for (const Moment moment : moments) {
            uintptr_t address = 0;
            std::string place;
            const Outcome outcome = injector.inject(moment, [&](Machine &machine) {
                const Instruction &instruction = machine.instruction();

                if (!instruction.inputs)
                    return false;
                Operand operand = instruction.in[random.below(instruction.inputs)];
                if (operand.kind == Operand::Memory)
                    operand = {Operand::Whole, instruction.base, 8};
                if (operand.index == NO_REGISTER || operand.index == RSP)
                    return false;
                const size_t bit = random.below(size_t{8} * operand.bytes);

                machine.registers[operand.index].b[bit / 8] ^= 1 << bit % 8;
                place = "bit " + std::to_string(bit) + " of " + register_name(operand.index);
                address = instruction.address;
                return true;
            });

            counts.secrets_left += outcome.left_a_secret;
            if (outcome.result.status != RR_OK)
                ++(outcome.crashed ? counts.crashes : counts.errors);
            else if (outcome.result.output == right ||
                     is_another_right_answer(outcome.result.output))
                counts.right++;
            else
                counts.wrong.push_back(place + " in step " + std::to_string(moment.step) + " at " +
                                       source_line(address));
        }
        return counts;
    }

    std::vector<Moment> any_moments(const Injector &injector, size_t count)
    {
        std::vector<Moment> moments(count);

        std::ranges::generate(moments, [&] { return injector.any_moment(random); });
        return moments;
    }

    void expect_no_harm(size_t count)
    {
        Injector injector(subject);
        const Counts counts = flip_registers(injector, any_moments(injector, count));

        EXPECT_EQ(counts.wrong, std::vector<std::string>{});
        EXPECT_EQ(counts.secrets_left, 0U);
        EXPECT_GT(counts.errors, count / 4);
        std::cout << curve.name() << ": " << counts.right << " right, " << counts.errors
                  << " errors, " << counts.crashes << " crashes, " << counts.wrong.size()
                  << " wrong\n";
    }

    // Flips a bit that an instruction is about to load, if it is in one of the ranges.
    void expect_flips_under_loads_to_fail(const std::vector<Range> &ranges, size_t count)
    {
        Injector injector(subject);
        const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));

        for (const Range range : ranges) {
            const uintptr_t start = range.begin / page * page;

            ASSERT_EQ(mprotect(bytes_at(start), range.end - start, PROT_READ | PROT_WRITE), 0);
        }
        while (count) {
            const Moment moment = injector.any_moment(random);
            const uint8_t bit = 1 << random.below(8);
            uintptr_t address = 0;
            uint8_t *byte = nullptr;
            const Outcome outcome = injector.inject(moment, [&](Machine &machine) {
                const Instruction &instruction = machine.instruction();
                const std::span inputs(instruction.in, instruction.inputs);
                const auto load = std::ranges::find(inputs, Operand::Memory, &Operand::kind);

                if (load == inputs.end())
                    return false;
                machine.compute();
                if (std::ranges::none_of(ranges,
                                         [&](Range r) { return r.holds(machine.load_address); }))
                    return false;
                byte = bytes_at(machine.load_address + random.below(load->bytes));
                *byte ^= bit;
                address = instruction.address;
                return true;
            });

            if (!byte)
                continue;
            count--;
            *byte ^= bit;
            EXPECT_TRUE(outcome.result.status != RR_OK && outcome.last_step == moment.step &&
                        !outcome.crashed && !outcome.left_a_secret)
                << "step " << moment.step << " at " << source_line(address);
        }
    }

    // Between two of the engine's own symbols, of which every build has its own.
    Range symbols_range(const std::string &first, size_t size) const
    {
        const Range code = object_code(address_of(curve.engine.step));
        const std::vector<uintptr_t> candidates = symbols_containing(first);

        for (uintptr_t at = code.begin; at < code.end; at += disassemble(at).length) {
            if (!disassemble(at).is_padding &&
                std::ranges::count(candidates, instruction_at(at).displacement))
                return {instruction_at(at).displacement, instruction_at(at).displacement + size};
        }
        throw std::runtime_error("the engine does not use " + first);
    }

private:
    // A flip as the salt is chosen gives another salt, and the key that belongs to that.
    bool is_another_right_answer(const Bytes &output) const
    {
        if (!subject.generates)
            return false;
        rr_key header = *subject.key();

        std::copy_n(&output[offsetof(rr_key, salt)], sizeof(header.salt), header.salt);
        return output == seal(curve, subject.master, header,
                              generated_private_key(curve, subject.master, header));
    }
};
FOR_EVERY_CURVE(Faults);

TEST_P(Faults, InRegistersSpoilNoSignature)
{
    expect_no_harm(support::count(50, 10'000));
}

TEST_P(Faults, InRegistersSpoilNoNewKey)
{
    subject.generates = true;
    expect_no_harm(support::count(25, 10'000));
}

using LongMessageFaults = Faults;
FOR_CURVES(LongMessageFaults, "ed25519_mulx");

TEST_P(LongMessageFaults, InRegistersSpoilNoSignature)
{
    subject.input = random.bytes(RR_ED25519_STEP_BYTES + 21); // two steps to a pass
    expect_no_harm(support::count(20, 10'000));
}

TEST_P(Faults, WouldSpoilSignaturesWithoutTheVerdicts)
{
    Injector injector(subject);

    injector.forces_verdicts = true;
    EXPECT_FALSE(flip_registers(injector, any_moments(injector, 15)).wrong.empty());
}

// Seeded moments seldom meet these few instructions, where one register may feed both twins.
TEST_P(Faults, InWhatIsStoredSpoilNothing)
{
    for (const bool generates : {false, true}) {
        subject.generates = generates;
        Injector injector(subject);
        std::vector<Moment> stores;

        for (const auto &[address, moments] : injector.moments) {
            const Instruction &instruction = instruction_at(address);

            if (instruction.outputs && instruction.out[0].kind == Operand::Memory &&
                instruction.bytes >= RR_BLOCK_BYTES)
                stores.insert(stores.end(), support::count(1, 20), moments.back());
        }
        EXPECT_GT(stores.size(), 10U);
        EXPECT_EQ(flip_registers(injector, stores).wrong, std::vector<std::string>{});
    }
}

// Such as of the job, of which one bit tells signing from generation.
TEST_P(Faults, InWhatIsComparedWithASmallConstantSpoilNoSignature)
{
    Injector injector(subject);
    const Bytes right = subject.expected();
    size_t errors = 0;

    for (const auto &[address, moments] : injector.moments) {
        const Instruction &compare = instruction_at(address);

        if (compare.rule.mnemonic != MNEMONIC(CMP) || compare.in[1].kind != Operand::Immediate ||
            compare.immediate > RR_EC_GENERATE)
            continue;
        for (const uint8_t bit : {1, 2, 4}) {
            const Outcome outcome = injector.inject(moments.front(), [&](Machine &machine) {
                machine.registers[compare.in[0].index].b[0] ^= bit;
                return true;
            });

            errors += outcome.result.status != RR_OK;
            EXPECT_TRUE(outcome.result.status != RR_OK || outcome.result.output == right)
                << source_line(address);
        }
    }
    EXPECT_GT(errors, 0U);
}

// Equal tags would be a right and a faulty encryption of one block, after a flip in either.
TEST(SlotTags, DifferBetweenTheCopies)
{
    Subject subject(curve_named("ed25519_mulx"));
    std::set<Bytes> tags;

    subject.run([&](const Step &step) {
        const rr_outcome outcome = fastest(subject.curve.engine)(step);

        for (const size_t i : {0, 2, 4, 6, 8, 9}) { // both hashes and R, twice
            const uint8_t *tag = step.work->slots + i * sizeof(rr_ed25519_slot);

            tags.emplace(tag, tag + RR_BLOCK_BYTES);
        }
        return outcome;
    });
    EXPECT_EQ(tags.size(), 6U);
}

// The error comes from that very step, so whether there is one cannot depend on a secret.
TEST_P(Faults, InTheWorkingStateAlwaysFailTheStep)
{
    const uintptr_t work = address_of(&subject.work);

    for (const bool generates : {false, true}) {
        subject.generates = generates;
        expect_flips_under_loads_to_fail(
            {{work + offsetof(rr_work, job), work + offsetof(rr_work, passed_checks)},
             {work + offsetof(rr_work, step), work + sizeof(rr_work)}},
            support::count(10, 500));
    }
}

// Most of these flips are in entries that no digit chooses.
TEST_P(Faults, InTheTableAndTheConstantsAlwaysFailTheStep)
{
    const size_t table_bytes = std::filesystem::file_size(TABLES "/" + curve.name() + ".table");
    const Range constants = {symbols_range("curve_constants", 0).begin,
                             symbols_range("constants_checksum", 32).end};

    const Range shared = {symbols_range("shared_blocks", 0).begin,
                          symbols_range("shared_checksum", 16).end};

    for (const Range range : {symbols_range("base_table", table_bytes), constants, shared})
        expect_flips_under_loads_to_fail({range}, support::count(10, 500));
    subject.generates = true;
    expect_flips_under_loads_to_fail({shared}, support::count(5, 500));
}

TEST_P(Faults, ThatLeftASecretWouldBeSeen)
{
    Injector injector(subject);

    for (const Bytes &secret : subject.secrets()) {
        const auto plant = [&](Machine &) {
            std::copy_n(secret.begin() + 8, 8, subject.work.padding);
            return true;
        };

        EXPECT_TRUE(injector.inject({0, 0}, plant).left_a_secret);
    }
}

} // namespace
} // namespace curves
