// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "survey.h"

#include <algorithm>
#include <random>
#include <utility>

namespace checker
{
namespace
{

class Recorder
{
public:
    Recorder(Survey &target, const Subject &recorded) : survey(target), subject(recorded) {}

    rr_outcome record_step(const rr_engine &engine, const Step &step)
    {
        const rr_phase *phase = rr_phase_of_step(engine.size_classes, step.key, step.number);
        Machine machine;

        if (!is_worth_tracing(engine, step)) {
            survey.lengths.push_back(survey.lengths.back());
            survey.phases.push_back(phase);
            return run_fastest(engine, step);
        }
        for (enter_step(machine, engine, step); !machine.returned(); machine.commit()) {
            const Instruction &instruction = machine.instruction();
            const Moment now = {step.number, machine.executed};

            machine.compute();
            if (instruction.condition)
                note_branch(machine);
            if (instruction.touches_memory && instruction.action == Action::Compute)
                note_load(machine, now);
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
