// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Runs an engine's steps for rr_probe(), rr_authenticate() and rr_private().
#pragma once

#include "machine.h"

#include <functional>

extern "C" {
#include "core/ec/request.h"
#include "core/engine.h"
#include "core/operation.h"
#include "core/rsa/phases.h"
#include "core/rsa/request.h"
}

namespace checker
{

using MasterKey = std::array<uint8_t, RR_MASTER_KEY_BYTES>;

struct Step {
    const rr_key *key;
    rr_work *work;
    uint32_t number;
    // Where the key really is, whatever a flipped bit makes of the working state's pointer.
    const uint8_t *master_key = work ? work->master_key : nullptr;
};

// A runner whose steps go to a C++ function, and whose nonces repeat from one run of the program
// to the next. Exceptions pass through core/ to the caller.
class Runner : public rr_runner
{
public:
    using StepFunction = std::function<rr_outcome(const Step &)>;

    Runner(const MasterKey &master, StepFunction step_function);
    Runner(const Runner &) = delete; // master_key points into the runner
    Runner &operator=(const Runner &) = delete;

private:
    MasterKey own_master_key;
    StepFunction function;
};

// Prepares `machine` to run a step. The master key goes to DR0-DR3 too, for a kernel build.
void enter_step(Machine &machine, const rr_engine &engine, const Step &step);

// Interprets a step, whatever the CPU. Throws a Violation if it strays out of bounds.
rr_outcome interpret_step(const rr_engine &engine, const Step &step);

// AES-256 under the master key of `parameter` (zeros if null) followed by `purpose`.
std::array<uint8_t, RR_BLOCK_BYTES> derive_block(const uint8_t *master_key, rr_purpose purpose,
                                                 const uint8_t *parameter);

} // namespace checker
