// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A fixture for FOR_EVERY_ENGINE whose tests interpret the engine, and so need not be skipped on a
// CPU that cannot run it.
#pragma once

#include "subject.h"
#include "support/engine_test.h"

#include <algorithm>

namespace checker
{

inline bool is_full_run()
{
    return support::count(false, true);
}

// For the checks that repeat others' work: every size class in a full run, else the smallest.
inline std::span<const unsigned> affordable_classes()
{
    return std::span(class_bits).first(support::count(1, class_bits.size()));
}

// For a runner's draw_nonce.
inline bool draw_same_seed(uint8_t *seed, size_t size)
{
    std::fill_n(seed, size, 7);
    return true;
}

inline std::vector<std::string> build_names()
{
    std::vector<std::string> names;

    for (const rr_engine *engine = rr_engines; engine->name; engine++)
        names.emplace_back(engine->build);
    return names;
}

// Takes the name of a build or of an engine.
inline const rr_engine &find_build(const std::string &name)
{
    for (const rr_engine *engine = rr_engines; engine->name; engine++) {
        if (name == engine->build)
            return *engine;
    }
    return *rr_engine_named(name.c_str());
}

class InterpretedTest : public testing::TestWithParam<std::string>
{
protected:
    const rr_engine &engine = find_build(GetParam());
};

} // namespace checker
