// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The MULX engine's multiplication and squaring against OpenSSL, on any odd modulus.
#include "support/number.h"

#include <algorithm>
#include <gtest/gtest.h>

extern "C" {
#include "asm/rsa/probe.h"
#include "core/engine.h"
#include "core/rsa/phases.h"
}

namespace
{

using support::Bytes;
using support::Number;

class MulxRoutines : public testing::TestWithParam<uint32_t>
{
protected:
    void SetUp() override
    {
        if (const char *feature = rr_engine_missing_feature(rr_engine_named("mulx")))
            GTEST_SKIP() << "this CPU lacks " << feature;
    }

    void put(uint8_t *little_endian, const Number &value) const
    {
        std::ranges::reverse_copy(value.bytes(size), little_endian);
    }

    Number probe(rr_probe_routine routine, const Number &a, const Number &b, const Number &m)
    {
        put(work->input, a);
        put(work->input + size, b);
        put(work->output, m);
        rr_mulx_probe(work.get(), size, routine, 1);
        Bytes result(work->output, work->output + size);
        std::ranges::reverse(result);
        return Number::from_bytes(result);
    }

    // Montgomery's sum exactly, less m if it does not fit, so the routines' bounds are tested too.
    Number reference(const Number &a, const Number &b, const Number &m) const
    {
        const Number quotient = (r - support::inverse(m, r)) * a * b % r;
        const Number sum = (a * b + quotient * m) / r;
        return sum < r ? sum : sum - m;
    }

    void check(const Number &a, const Number &b, const Number &m)
    {
        ASSERT_TRUE(probe(RR_PROBE_MULTIPLY, a, b, m) == reference(a, b, m)) << describe(a, b, m);
        ASSERT_TRUE(probe(RR_PROBE_SQUARE, a, b, m) == reference(a, a, m)) << describe(a, a, m);
    }

    static std::string describe(const Number &a, const Number &b, const Number &m)
    {
        return support::to_hex(a.bytes()) + " * " + support::to_hex(b.bytes()) + " mod " +
               support::to_hex(m.bytes());
    }

    // Runs of the limbs that make and pass on carries, which uniform numbers never have.
    Number carry_prone()
    {
        constexpr uint64_t top = uint64_t{1} << 63;
        const uint64_t limbs[] = {0, 1, top - 1, top, ~uint64_t{1}, ~uint64_t{0}, random.next()};
        Number value;
        uint64_t limb = ~uint64_t{0};

        for (uint32_t i = 0; i < size / 8; i++) {
            if (random.below(3) == 0)
                limb = limbs[random.below(std::size(limbs))];
            value = (value << 64) + limb;
        }
        return value;
    }

    static Number odd(const Number &value) { return value / 2 * 2 + 1; }

    const uint32_t size = GetParam();
    const Number r = Number(1) << static_cast<int>(8 * size);
    support::Random random{size};
    const std::unique_ptr<rr_work> work = std::make_unique<rr_work>();
};

INSTANTIATE_TEST_SUITE_P(, MulxRoutines, testing::Values(128, 192, 256),
                         [](const auto &size) { return std::to_string(8 * size.param); });

TEST_P(MulxRoutines, AreExactOnExtremes)
{
    const Number strip = Number(1) << 512;
    const std::vector<Number> values{0, 1, 2, strip / 2, strip - 1, strip, r / 2, r - strip, r - 1};

    for (const Number &m : {Number(3), strip - 1, strip + 1, r / 2 - 1, r / 2 + 1, r - 1}) {
        for (const Number &a : values) {
            for (const Number &b : values)
                ASSERT_NO_FATAL_FAILURE(check(a, b, m));
        }
    }
}

TEST_P(MulxRoutines, AreExactOnCarryProneLimbs)
{
    for (size_t i = support::count(500, 20000); i > 0; i--) {
        const Number a = carry_prone();
        const Number b = carry_prone();
        ASSERT_NO_FATAL_FAILURE(check(a, b, odd(carry_prone())));
    }
}

TEST_P(MulxRoutines, AreExactOnUniformNumbers)
{
    for (size_t i = support::count(200, 5000); i > 0; i--) {
        const Number a = support::random_below(random, r);
        const Number b = support::random_below(random, r);
        ASSERT_NO_FATAL_FAILURE(check(a, b, odd(support::random_below(random, r))));
    }
}

} // namespace
