// SPDX-License-Identifier: MIT OR GPL-2.0-only
// With the linker's --wrap, lets a program use the IFMA engine on any CPU, by interpreting it.
#include "interpreter/runner.h"

#include <mutex>

extern "C" {

rr_step_function __real_rr_ifma_step;

rr_outcome __wrap_rr_ifma_step(const rr_key *key, rr_work *work, uint32_t step)
{
    static std::mutex interpreter;
    const std::scoped_lock lock(interpreter);
    rr_engine engine = *rr_engine_named("ifma");

    engine.step = __real_rr_ifma_step;
    return checker::interpret_step(engine, {key, work, step});
}

const char *__wrap_rr_engine_missing_feature(const rr_engine * /*engine*/)
{
    return nullptr;
}
}
