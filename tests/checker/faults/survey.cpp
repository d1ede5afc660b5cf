// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "survey.h"

#include <algorithm>
#include <bitset>
#include <random>
#include <unordered_map>
#include <utility>

namespace checker
{
namespace
{

// A limb is known by its low 52 bits, since the IFMA engine leaves carries above them.
constexpr uint64_t limb_mask = (1ULL << 52) - 1;

class Limbs
{
public:
    void insert(uint64_t limb)
    {
        sightings_left[limb] = 8; // later ones are mostly of table entries being passed over
        endings.set(limb % endings.size());
    }

    bool take(uint64_t limb)
    {
        const auto entry =
            endings[limb % endings.size()] ? sightings_left.find(limb) : sightings_left.end();

        return entry != sightings_left.end() && entry->second-- > 0;
    }

private:
    std::unordered_map<uint64_t, int> sightings_left;
    std::bitset<1 << 16> endings; // spares nearly every look-up
};

void add_limbs(Limbs &limbs, const Number &value)
{
    for (const unsigned bits : {64, 52}) {
        for (Number rest = value; rest != 0; rest = rest / (Number(1) << bits)) {
            const uint64_t limb = BN_get_word((rest % (limb_mask + 1)).get());

            if (limb >> 40) // a short one could be anything
                limbs.insert(limb);
        }
    }
}

// An engine may scale a residue by its Montgomery radix, and leave it a few primes too large.
void add_residue(Limbs &limbs, const Number &value, const Number &prime, unsigned prime_bits)
{
    const unsigned in_52s = (prime_bits / 52 + 1) * 52;

    for (const unsigned radix_bits : {0U, prime_bits, in_52s, in_52s + 52}) {
        for (int excess = 0; excess < 4; excess++)
            add_limbs(limbs, (value << radix_bits) % prime + prime * excess);
    }
}

class Recorder
{
public:
    Recorder(Survey &target, const Subject &recorded) : survey(target), subject(recorded)
    {
        const unsigned bits = 8 * rr_rsa(subject.key())->prime_bytes;

        for (const Number &prime : {subject.p, subject.q}) {
            add_residue(residue_limbs, subject.c, prime, bits);
            add_residue(recombination_limbs, subject.m, prime, bits);
        }
        add_residue(recombination_limbs, subject.m / subject.q, subject.p, bits);
        add_limbs(recombination_limbs, subject.m);
    }

    rr_outcome record_step(const rr_engine &engine, const Step &step)
    {
        const rr_phase *phase = rr_phase_of_step(engine.size_classes, step.key, step.number);
        const bool is_checking = subject.result_is_sealed();
        Machine machine;

        for (enter_step(machine, engine, step); !machine.returned(); machine.commit()) {
            const Instruction &instruction = machine.instruction();
            const Moment now = {step.number, machine.executed};

            machine.compute();
            if (instruction.condition)
                note_branch(machine);
            if (instruction.touches_memory && instruction.action == Action::Compute)
                note_load(machine, now);
            if (!is_checking)
                note_sightings(machine, now);
        }
        survey.lengths.push_back(machine.executed);
        survey.phases.push_back(phase);
        if (phase != rr_phase_of_step(engine.size_classes, step.key, step.number + 1))
            end_phase();
        return static_cast<rr_outcome>(machine.registers[RAX].d[0]);
    }

private:
    // An instruction's loads in this phase.
    struct Site {
        uint64_t count = 0;
        Load last{}, seeded{};
    };

    Survey &survey;
    const Subject &subject;
    const std::vector<uintptr_t> verdicts = symbols_containing("rr_public_verdict");
    const std::vector<uintptr_t> failures = symbols_containing("step_failed");
    Limbs residue_limbs;
    Limbs recombination_limbs;
    std::map<uintptr_t, Site> sites;
    std::mt19937_64 random;

    void note_branch(const Machine &machine)
    {
        const Instruction &instruction = machine.instruction();

        if (std::ranges::count(verdicts, instruction.address))
            survey.verdicts[instruction.address] = machine.registers.flags;
        else if (std::ranges::count(failures, instruction.target))
            survey.comparisons[instruction.address] = machine.registers.flags;
    }

    void note_load(const Machine &machine, Moment now)
    {
        const Instruction &instruction = machine.instruction();
        const uintptr_t work = address_of(&subject.work), key = address_of(subject.key());
        const std::pair<Area, Range> areas[] = {
            {Area::Work, {work, work + sizeof(rr_work)}},
            {Area::Key, {key, key + subject.sealed_key.size()}},
            {Area::Stack, machine.stack_range()},
        };

        for (const Operand operand : std::span(instruction.in, instruction.inputs)) {
            for (const auto &[area, range] : areas) {
                if (operand.kind != Operand::Memory || !range.holds(machine.load_address))
                    continue;
                Site &site = sites[instruction.address];

                site.last = {now, area, machine.load_address - range.begin, operand.bytes};
                if (random() % ++site.count == 0)
                    site.seeded = site.last;
            }
        }
    }

    void end_phase()
    {
        for (const auto &[address, site] : std::exchange(sites, {})) {
            survey.loads.push_back(site.last);
            if (site.seeded.moment != site.last.moment)
                survey.loads.push_back(site.seeded);
        }
    }

    void note_sightings(const Machine &machine, Moment now)
    {
        const Instruction &instruction = machine.instruction();

        for (const Operand operand : std::span(instruction.in, instruction.inputs)) {
            for (uint8_t lane = 0; operand.index != NO_REGISTER && lane < operand.bytes / 8;
                 lane++) {
                const uint64_t value = machine.registers[operand.index].q[lane] & limb_mask;

                if (residue_limbs.take(value))
                    survey.input_residues.push_back({now, operand.index, lane});
                else if (recombination_limbs.take(value))
                    survey.recombination.push_back({now, operand.index, lane});
            }
        }
    }
};

} // namespace

Survey::Survey(const rr_engine &engine, Subject &subject)
{
    Recorder recorder(*this, subject);
    const Runner runner(subject.master_key, [&](const Step &step) {
        const rr_outcome outcome = recorder.record_step(engine, step);

        for (size_t at = 0; outcome == RR_DONE && at < sizeof(step.work->slots); at++) {
            if (step.work->slots[at]) // it began as zeros
                slot_offsets.push_back(offsetof(rr_work, slots) + at);
        }
        return outcome;
    });

    support::require(subject.run(runner) == RR_OK && subject.output == subject.m,
                     "run an operation without a fault");
}

} // namespace checker
