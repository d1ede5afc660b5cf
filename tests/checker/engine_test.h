// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A fixture whose tests run once for each engine in rr_engines.
#pragma once

#include "subject.h"

#include <gtest/gtest.h>

namespace checker
{

inline bool is_full_run()
{
    const char *setting = std::getenv("REGRSA_TEST_FULL");

    return setting && std::string_view(setting) == "1";
}

// For the checks that repeat others' work: every size class in a full run, else the smallest.
inline std::span<const unsigned> affordable_classes()
{
    return std::span(class_bits).first(is_full_run() ? class_bits.size() : 1);
}

class EngineTest : public testing::TestWithParam<std::string>
{
public:
    static std::vector<std::string> engine_names()
    {
        std::vector<std::string> names;

        for (const rr_engine *each = rr_engines; each->name; each++)
            names.emplace_back(each->name);
        return names;
    }

protected:
    const rr_engine &engine = *rr_engine_named(GetParam().c_str());
};

#define INSTANTIATE_FOR_EVERY_ENGINE(suite)                                                        \
    INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(EngineTest::engine_names()),               \
                             [](const auto &instance) { return instance.param; })

} // namespace checker
