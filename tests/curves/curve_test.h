// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A fixture whose tests run once for each of some curves.
#pragma once

#include "subject.h"

#include <algorithm>
#include <gtest/gtest.h>

namespace curves
{

class CurveTest : public testing::TestWithParam<std::string>
{
protected:
    const Curve &curve = curve_named(GetParam());
    support::Random random{1};

    // Numbers in [1, limit) that strain the carries and the digits.
    std::vector<Number> awkward_below(const Number &limit) const
    {
        std::vector<Number> all = {1, 2, 3, limit - 1, limit - 2, limit / 2, limit / 2 + 1};

        for (const int bits : {4, 6, 32, 60, 64, 96, 128, 192, 224, 250, 255, 320, 378, 383}) {
            const Number power = Number(1) << bits;

            if (power + 1 < limit)
                all.insert(all.end(), {power - 1, power, power + 1, limit - power});
        }
        return all;
    }
};

} // namespace curves

#define FOR_CURVES(suite, ...)                                                                     \
    INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__),                                \
                             [](const auto &name) { return name.param; })
#define ECDSA_ENGINES "p256_mulx", "p256_ifma", "p384_mulx"
#define ED25519_ENGINES "ed25519_mulx", "ed25519_ifma"
#define FOR_EVERY_CURVE(suite) FOR_CURVES(suite, ECDSA_ENGINES, ED25519_ENGINES)
