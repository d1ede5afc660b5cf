// SPDX-License-Identifier: MIT OR GPL-2.0-only
// One faultless operation, followed in the interpreter so that faults can be aimed. It serves every
// key and input of the same size, since they all run the same instructions.
#pragma once

#include "fault.h"
#include "subject.h"

#include <map>

namespace checker
{

// Memory that an instruction is about to read.
struct Load {
    Moment moment;
    Area area;
    size_t offset;
    unsigned bytes;
};

// The flags with which each of some branches, by its address, lets an operation go on.
using Passes = std::map<uintptr_t, uint16_t>;

struct Survey {
    Survey(const rr_engine &engine, Subject &subject);

    std::vector<uint64_t> lengths; // of each step, in instructions; rough for an untraced one
    std::vector<const rr_phase *> phases; // likewise
    Passes verdicts;                      // the checks on secrets
    Passes comparisons;                   // those on what is read back

    // For each phase and each instruction that reads anything but a constant or a return address:
    // its last load, and a seeded one.
    std::vector<Load> loads;

    std::vector<size_t> slot_offsets; // the bytes of rr_work.slots that the operation writes
};

} // namespace checker
