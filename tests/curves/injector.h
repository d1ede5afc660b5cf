// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Interferes with an operation at one instruction.
#pragma once

#include "subject.h"

#include <map>

namespace curves
{

using checker::Machine;

// The instant before an instruction.
struct Moment {
    uint32_t step;
    uint64_t instruction;
};

struct Outcome {
    Result result;
    bool crashed = false; // the step ran out of bounds, or for ever; nothing was released
    uint32_t last_step = 0;
    bool left_a_secret = false; // in the working state or the stack, as that step ended
};

class Injector
{
public:
    // Follows a faultless run. That serves every key and input of the same size.
    explicit Injector(Subject &faulted_subject);

    // When each instruction runs, by its address.
    std::map<uintptr_t, std::vector<Moment>> moments;

    // For the controls: makes every verdict pass.
    bool forces_verdicts = false;

    // Half are spread evenly over time, and half over the code, so as to reach what runs only once.
    Moment any_moment(support::Random &random) const;

    // From that moment to the step's end, calls `interfere` before each instruction until it
    // returns true.
    Outcome inject(Moment moment, const std::function<bool(Machine &)> &interfere);

private:
    Subject &subject;
    std::vector<Moment> timeline;
    std::vector<uintptr_t> code;
    std::map<uintptr_t, uint16_t> passing_flags;
    std::vector<uint64_t> secret_words;

    bool holds_secret(checker::Range range) const;
};

} // namespace curves
