// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "operands.h"

#include <algorithm>

namespace checker
{
namespace
{

// The bits of each lane that the instruction multiplies, or 0 if it is no multiplication.
uint64_t multiplied_bits(const Instruction &instruction)
{
    switch (instruction.rule.mnemonic) {
    case MNEMONIC(MULX):
    case MNEMONIC(IMUL):
    case MNEMONIC(VFMADD213PD):
    case MNEMONIC(VFMADD231PD):
    case MNEMONIC(VFMSUB231PD):
        return low_bytes(instruction.bytes);
    case MNEMONIC(VPMADD52LUQ):
    case MNEMONIC(VPMADD52HUQ):
        return (1ULL << 52) - 1;
    default:
        return 0;
    }
}

// The factors are the last two inputs, and one before them is an addend. VFMADD213PD has it last.
void record_factors(const Machine &machine, std::vector<uint32_t> &operands)
{
    const Operation &operation = machine.operation;
    const uint64_t bits = multiplied_bits(machine.instruction());
    const bool addend_is_last = machine.instruction().rule.mnemonic == MNEMONIC(VFMADD213PD);
    const unsigned first = addend_is_last ? 0 : operation.inputs - 2;

    for (unsigned i = first; bits && i < first + 2; i++) {
        for (const uint64_t lane : std::span(operation.in[i]->q, (operation.bytes + 7) / 8))
            operands.push_back((lane & bits) * 0x9e3779b97f4a7c15 >> 32);
    }
}

rr_outcome interpret(const pending_step &step, std::vector<uint32_t> *operands)
{
    Machine machine;

    machine.grant_write(step.work, step.work_bytes);
    machine.grant_read(step.key, step.key_bytes);
    machine.grant_read(step.master_key, sizeof(MasterKey));
    machine.enter(step.function, {address_of(step.key), address_of(step.work), step.number});
    for (; !machine.returned(); machine.commit()) {
        machine.compute();
        if (operands && machine.instruction().action == Action::Compute)
            record_factors(machine, *operands);
    }
    return static_cast<rr_outcome>(machine.registers[RAX].d[0]);
}

} // namespace

OperandCheck::OperandCheck(const rr_engine &checked_engine, PrivateOperation checked_operation,
                           Subject reference, bool whole)
    : runs_here(!rr_engine_missing_feature(&checked_engine)), is_whole(whole),
      operation(std::move(checked_operation)), subject(std::move(reference)),
      reference_trace(trace())
{
}

OperandCheck::Trace OperandCheck::trace()
{
    Trace recorded;

    operation(subject, [&](const pending_step &step) {
        using Function = rr_outcome(const void *, void *, uint32_t);

        if (!is_whole && step.phase == std::string_view("power") && !step.ends_phase)
            return runs_here ? reinterpret_cast<Function *>(step.function)(step.key, step.work,
                                                                           step.number)
                             : interpret(step, nullptr);
        recorded.phases.emplace_back(recorded.operands.size(), step.phase);
        return interpret(step, &recorded.operands);
    });
    support::require(subject.output == subject.m, "get the right answer");
    support::require(recorded.operands.size() > 100'000, "record the multiplications");
    return recorded;
}

std::set<std::string> OperandCheck::phases_determined_by(const Number &result, int repeats)
{
    std::vector<uint32_t> suspects;
    std::set<std::string> phases;

    subject.choose_result(result);
    const Trace first = trace();
    for (int run = 0; run < repeats && (run == 0 || !suspects.empty()); run++) {
        const std::vector<uint32_t> again = trace().operands;

        support::require(again.size() == first.operands.size() &&
                             again.size() == reference_trace.operands.size(),
                         "multiply equally often for every input");
        for (uint32_t i = 0; run == 0 && i < again.size(); i++) {
            if (again[i] == first.operands[i] && again[i] != reference_trace.operands[i])
                suspects.push_back(i);
        }
        std::erase_if(suspects, [&](uint32_t i) { return again[i] != first.operands[i]; });
    }
    for (size_t step = 0; step < first.phases.size(); step++) {
        const auto suspect = std::ranges::lower_bound(suspects, first.phases[step].first);

        if (suspect != suspects.end() &&
            (step + 1 == first.phases.size() || *suspect < first.phases[step + 1].first))
            phases.insert(first.phases[step].second);
    }
    return phases;
}

} // namespace checker
