// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Flips one bit during an operation, and judges what the caller then gets.
#pragma once

#include "reference.h"

#include <random>

namespace checker
{

enum class Target { Register, Slot, InputResidue, Recombination, Release };

struct Fault {
    Moment moment;
    unsigned bit = 0;
    uint8_t index = NO_REGISTER; // NO_REGISTER: whichever the next instruction reads...
    size_t work_offset = 0;      // ... unless the bit is in this byte of rr_work
};

enum class Effect {
    RightAnswer,
    Error,
    Crash,        // the step ran out of bounds, or for ever; nothing was released
    LateFlip,     // a wrong output, from a flip that came after the check had seen that value
    WrongAnswer,  // ... from any other flip
    KeyDisclosed, // an output that factors n, or holds part of the key
};

class Injector
{
public:
    Injector(const rr_engine &faulted_engine, Subject &faulted_subject);

    bool defeats_checks = false; // for the control: every verdict passes
    std::string description;     // of the latest fault that changed the output

    Fault aim(Target target);
    Effect inject(const Fault &fault);

private:
    const rr_engine &engine;
    Subject &subject;
    const Reference reference;
    std::mt19937_64 random;
    const uint8_t *master_key = nullptr; // the running operation's
    uintptr_t faulted_at = 0;

    Moment moment_in(uint32_t step);
    Fault at_one_of(const std::vector<Sighting> &sightings);
    rr_outcome run_step(const Step &step, const Fault *fault);
    bool flip(Machine &machine, const Fault &fault);
    bool is_late(const Fault &fault) const;
    bool discloses_key() const;
};

} // namespace checker
