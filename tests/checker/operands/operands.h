// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Finds the operands of multiplications that an input determines.
#pragma once

#include "subject.h"

#include <set>

extern "C" {
#include "released.h"
}

namespace checker
{

using StepVisitor = std::function<rr_outcome(const pending_step &)>;

// Runs an operation on the subject's input, with a seed of its own choice, through the visitor.
using PrivateOperation = std::function<void(Subject &, const StepVisitor &)>;

// An operand is *determined* if it repeats whenever an input does, but is different for a reference
// input. A zero that an input causes is one. The key's constants are not: they are the same for
// all.
class OperandCheck
{
public:
    // Unless `whole`, this follows only the last step of each exponentiation, and all other phases.
    OperandCheck(const rr_engine &checked_engine, PrivateOperation checked_operation,
                 Subject reference, bool whole);

    // The phases in which the input with this result determines an operand. A number's top limb may
    // have only 20 bits, and then repeats once by chance, but hardly twice.
    std::set<std::string> phases_determined_by(const Number &result, int repeats = 2);

private:
    struct Trace {
        std::vector<uint32_t> operands;                     // a hash of each lane of each factor
        std::vector<std::pair<size_t, std::string>> phases; // where each step's begin
    };

    const bool runs_here;
    const bool is_whole;
    const PrivateOperation operation;
    Subject subject;
    const Trace reference_trace;

    Trace trace();
};

} // namespace checker
