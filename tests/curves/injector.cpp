// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "injector.h"

#include <algorithm>
#include <cstring>

namespace curves
{

using namespace checker;

Injector::Injector(Subject &faulted_subject) : subject(faulted_subject)
{
    const std::vector<uintptr_t> verdicts = symbols_containing("rr_public_verdict");
    const Result result = subject.run([&](const Step &step) {
        Machine machine;

        for (enter_step(machine, subject.curve.engine, step); !machine.returned();
             machine.advance()) {
            const Instruction &instruction = machine.instruction();

            timeline.push_back({step.number, machine.executed});
            moments[instruction.address].push_back(timeline.back());
            if (instruction.condition && std::ranges::count(verdicts, instruction.address))
                passing_flags[instruction.address] = machine.registers.flags;
        }
        return static_cast<rr_outcome>(machine.registers[RAX].d[0]);
    });

    support::require(result.output == subject.expected(), "run an operation without a fault");
    for (const auto &[address, _] : moments)
        code.push_back(address);
    for (const Bytes &secret : subject.secrets()) {
        for (size_t at = 0; at < secret.size(); at += 8)
            std::memcpy(&secret_words.emplace_back(), &secret[at], 8);
    }
    std::ranges::sort(secret_words);
}

Moment Injector::any_moment(support::Random &random) const
{
    const std::vector<Moment> &choices =
        random.below(2) ? timeline : moments.at(code[random.below(code.size())]);

    return choices[random.below(choices.size())];
}

bool Injector::holds_secret(Range range) const
{
    const std::span words(reinterpret_cast<const uint64_t *>(range.begin),
                          (range.end - range.begin) / 8);

    return std::ranges::any_of(words, [&](uint64_t word) {
        return word && std::ranges::binary_search(secret_words, word);
    });
}

Outcome Injector::inject(Moment moment, const std::function<bool(Machine &)> &interfere)
{
    const StepFunction run_fastest = fastest(subject.curve.engine);
    Outcome outcome;
    Machine machine;
    const auto interpret = [&](const Step &step) {
        bool is_due = step.number == moment.step;

        for (enter_step(machine, subject.curve.engine, step); !machine.returned();
             machine.advance()) {
            if (is_due && machine.executed >= moment.instruction)
                is_due = !interfere(machine);
            if (forces_verdicts && machine.instruction().condition &&
                passing_flags.contains(machine.instruction().address))
                machine.registers.flags = passing_flags[machine.instruction().address];
        }
        return static_cast<rr_outcome>(machine.registers[RAX].d[0]);
    };

    outcome.result = subject.run([&](const Step &step) {
        rr_outcome result = RR_FAULT;

        outcome.last_step = step.number;
        if (step.number < moment.step)
            return run_fastest(step);
        try {
            result =
                step.number == moment.step || forces_verdicts ? interpret(step) : run_fastest(step);
        } catch (const Violation &) {
            outcome.crashed = true;
        }
        outcome.left_a_secret |= holds_secret({address_of(step.work), address_of(step.work + 1)}) ||
                                 holds_secret(machine.stack_range());
        return result;
    });
    return outcome;
}

} // namespace curves
