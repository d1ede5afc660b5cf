// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A fixture whose tests run once for each engine, and are skipped where it cannot run.
//
//     using Signing = support::EngineTest;
//     FOR_EVERY_ENGINE(Signing);
//     TEST_P(Signing, Works) { ... vault->load(key) ... }
#pragma once

#include "vault.h"

#include <gtest/gtest.h>
#include <optional>

namespace support
{

inline std::vector<std::string> engine_names()
{
    std::vector<std::string> names;

    while (const char *name = regrsa_engine_name(names.size()))
        names.emplace_back(name);
    return names;
}

class EngineTest : public testing::TestWithParam<std::string>
{
protected:
    void SetUp() override
    {
        if (const std::string obstacle = engine_obstacle(GetParam()); !obstacle.empty())
            GTEST_SKIP() << obstacle;
        vault.emplace(GetParam());
    }

    std::optional<TestVault> vault;
};

} // namespace support

#define FOR_EVERY_ENGINE(suite)                                                                    \
    INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(support::engine_names()),                  \
                             [](const auto &engine) { return engine.param; })
