// SPDX-License-Identifier: MIT OR GPL-2.0-only
// One faultless operation, recorded so that faults can be aimed and runs resumed at any step.
#pragma once

#include "subject.h"

#include <map>

namespace checker
{

// The instant before an instruction.
struct Moment {
    uint32_t step = 0;
    uint64_t instruction = 0;

    auto operator<=>(const Moment &) const = default;
};

// A register's 64-bit lane that an instruction is about to read.
struct Sighting {
    Moment moment;
    uint8_t index;
    uint8_t lane;
};

struct Reference {
    Reference(const rr_engine &engine, Subject &subject);

    std::vector<rr_work> before;                 // each step
    std::vector<uint64_t> lengths;               // of each step, in instructions
    Moment last_verdict;                         // of the result's check
    std::map<uintptr_t, uint16_t> passing_flags; // at each verdict

    // Found by value, in 64-bit or 52-bit limbs, in Montgomery form or not.
    std::vector<Sighting> input_residues; // c mod p and c mod q, before the result is sealed
    std::vector<Sighting> recombination;  // the residues of m, Garner's quotient and m, likewise

    std::vector<size_t> sealed_offsets;    // the bytes of rr_work that hold slots or the result
    std::map<size_t, Moment> last_checked; // when the check last reads each byte of the result
};

} // namespace checker
