// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Each routine of the arithmetic, against plain integers.
#include "curve_test.h"

#include <optional>

namespace curves
{
namespace
{

// In the order of builds/probe.inc.
enum Routine : uint32_t {
    FieldTimes,
    FieldMinus,
    FieldInverse,
    ScalarTimes,
    ScalarPlus,
    ScalarMinus,
    ReduceStrip,
    BaseX,
    BaseY,
    ScalarInverse,             // ECDSA's
    FieldSquare,               // likewise
    FieldPlus = ScalarInverse, // Ed25519's
};

class Arithmetic : public CurveTest
{
protected:
    const Number p = curve.prime, n = curve.order;
    const Number scalar_r = Number(1) << static_cast<int>(8 * curve.bytes);
    const Number field_r = curve.is_edwards() ? 1 : scalar_r;

    // Empty if the routine fails the step.
    std::optional<Number> probe(Routine routine, const Number &a, const Number &b = 0)
    {
        checker::Machine machine;

        std::ranges::copy(joined(little_endian(a, 64), little_endian(b, 64)), work.input);
        work.step = routine;
        machine.grant_write(&work, sizeof(work));
        const uint32_t outcome = runs_here(curve.engine)
                                     ? reinterpret_cast<uint32_t (*)(rr_work *)>(entry)(&work)
                                     : machine.call(entry, {checker::address_of(&work)});
        if (outcome != RR_DONE)
            return {};
        return from_little_endian({work.output, curve.bytes});
    }

    void expect(Routine routine, const Number &a, const Number &b, const Number &right)
    {
        EXPECT_TRUE(probe(routine, a, b) == right)
            << "routine " << routine << " of " << support::to_hex(a.bytes()) << " and "
            << support::to_hex(b.bytes());
    }

    // With limbs that are often zero or all ones, so that every carry occurs.
    std::vector<Number> samples_below(const Number &limit, size_t seeded)
    {
        std::vector<Number> all = awkward_below(limit);

        all.emplace_back(0);
        while (seeded--) {
            Number value;

            for (size_t at = 0; at < curve.bytes; at += 8) {
                const std::array<uint64_t, 5> limbs = {0, ~0ULL, ~0ULL << 32, random.next(),
                                                       random.next()};

                value = (value << 64) + limbs.at(random.below(limbs.size()));
            }
            all.push_back(value % limit);
        }
        return all;
    }

    void for_pairs(const Number &first_limit, const Number &second_limit, const auto &check)
    {
        const auto seconds = samples_below(second_limit, support::count(20, 500));

        for (const Number &a : samples_below(first_limit, support::count(20, 500))) {
            for (const Number &b : seconds)
                check(a, b);
        }
    }

private:
    const uintptr_t entry = checker::symbol_address("rr_" + curve.name() + "_probe");
    rr_work work{};
};
FOR_CURVES(Arithmetic, "p256_mulx", "p384_mulx", "ed25519_mulx"); // which IFMA shares

TEST_P(Arithmetic, MultipliesInTheField)
{
    const Number limit = curve.is_edwards() ? scalar_r : p, unit = inverse(field_r, p);

    for_pairs(limit, limit, [&](auto a, auto b) { expect(FieldTimes, a, b, a * b * unit % p); });
    if (!curve.is_edwards()) {
        for (const Number &a : samples_below(p, support::count(2000, 200'000)))
            expect(FieldSquare, a, 0, a * a * unit % p);
    }
}

TEST_P(Arithmetic, AddsAndSubtractsInTheField)
{
    const Number limit = curve.is_edwards() ? (Number(1) << 255) + 2048 : p;

    for_pairs(limit, limit, [&](auto a, auto b) {
        expect(FieldMinus, a, b, (a - b) % p);
        if (curve.is_edwards())
            expect(FieldPlus, a, b, (a + b) % p);
    });
}

TEST_P(Arithmetic, ComputesWithScalars)
{
    const Number unit = inverse(scalar_r, n);

    for_pairs(scalar_r, n, [&](auto a, auto b) { expect(ScalarTimes, a, b, a * b * unit % n); });
    for_pairs(n, n, [&](auto a, auto b) {
        expect(ScalarPlus, a, b, (a + b) % n);
        expect(ScalarMinus, a, b, (a - b) % n);
    });
}

TEST_P(Arithmetic, Reduces512Bits)
{
    const Number half = Number(1) << 256;

    for_pairs(half, half, [&](auto high, auto low) {
        expect(ReduceStrip, high * half + low, 0, (high * half + low) % n);
    });
}

TEST_P(Arithmetic, Inverts)
{
    for (const Number &a : samples_below(p, support::count(300, 100'000)))
        expect(FieldInverse, a, 0, a == 0 ? 0 : inverse(a, p) * field_r % p);
    if (curve.is_edwards())
        return;
    for (const Number &a : samples_below(n, support::count(300, 100'000)))
        expect(ScalarInverse, a, 0, a == 0 ? 0 : inverse(a, n) * scalar_r % n);
}

using BasePoint = Arithmetic;
FOR_EVERY_CURVE(BasePoint);

TEST_P(BasePoint, IsMultiplied)
{
    for (const Number &k : samples_below(n, support::count(10, 2000))) {
        if (k == 0 && !curve.is_edwards()) {
            EXPECT_FALSE(probe(BaseX, k));
            continue;
        }
        const Point right = curve.times_base(k);

        expect(BaseX, k, 0, right.x);
        expect(BaseY, k, 0, right.y);
    }
}

// The two points of the last addition are equal.
using Doubling = Arithmetic;
FOR_CURVES(Doubling, ECDSA_ENGINES);

TEST_P(Doubling, FailsTheStep)
{
    Number k = (Number(2 * 63) << static_cast<int>(8 * curve.bytes - 6)) - n;

    if (curve.name() == "p256_ifma") { // the order's own digits, with every other one negated
        const Number c = (n - 1 + scalar_r) / 2;

        k = 0;
        for (int window = 0, start = 0; start < 256; start += window++ < 4 ? 4 : 5) {
            const Number size = window < 4 ? 16 : 32;
            const Number term =
                (c / (Number(1) << start) % size * 2 + 1 - size) * (Number(1) << start);

            k = (window % 2 ? k + term : k - term) % n;
        }
    }
    EXPECT_FALSE(probe(BaseX, k));
    EXPECT_FALSE(probe(BaseX, n - k));
    expect(BaseX, k + 2, 0, curve.times_base(k + 2).x);
}

} // namespace
} // namespace curves
