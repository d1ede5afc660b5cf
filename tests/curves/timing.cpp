// SPDX-License-Identifier: MIT OR GPL-2.0-only
// usage: curves_timing PAIRS
//
// Asks whether ECDSA takes another time with a short nonce than with a full one, as
// bench/timing.cpp does for RSA. It needs the builds with known nonces. Exits with 1 if the times
// differ, or if every planted leak goes unseen.
#include "../../bench/paired_test.h"
#include "subject.h"

#include <cstdio>

namespace
{

using namespace curves;

// The t of short nonces against full ones, where a short one is made to take `planted` ticks more.
double compare(const Curve &curve, int short_bits, uint64_t planted, size_t pairs)
{
    const rr_engine engine = other_build(curve.engine, "rr_" + curve.name() + "_known_nonce");
    const Number limits[] = {curve.order, Number(1) << short_bits};
    support::Random random(1);
    Subject subject(curve);
    std::vector<std::pair<bool, Bytes>> calls; // made beforehand, so as not to disturb the timing
    std::vector<double> differences(pairs);

    for (size_t pair = 0; pair < pairs; pair++) {
        const bool first = random.below(2);

        for (const bool is_short : {first, !first})
            calls.emplace_back(
                is_short,
                little_endian(random_below(random, limits[is_short] - 1) + 1, curve.bytes));
    }
    for (size_t i = 0; i < calls.size(); i++) {
        const bool is_short = calls[i].first;
        uint64_t ticks = 0;
        const Result result = subject.run([&](const Step &step) {
            std::ranges::copy(calls[i].second, step.work->message);
            const uint64_t start = read_ticks();
            const rr_outcome outcome = engine.step(step.key, step.work, step.number);

            ticks = read_ticks() - start;
            return outcome;
        });

        support::require(result.status == RR_OK, "sign");
        differences[i / 2] +=
            is_short ? static_cast<double>(ticks + planted) : -static_cast<double>(ticks);
    }
    return largest_t(differences);
}

} // namespace

int main(int argc, char **argv)
try {
    if (argc != 2 || std::stoi(argv[1]) < 100)
        throw std::runtime_error("usage: curves_timing PAIRS, with at least 100 pairs");
    const size_t pairs = std::stoul(argv[1]);
    bool as_expected = true;

    printf("%zu pairs of signatures each. A leak is |t| above %g.\n\n", pairs, kThreshold);
    printf("| Curve | Short nonce's bits | Planted ticks | Largest t |\n|---|--:|--:|--:|\n");
    for (const char *name : {"p256_mulx", "p256_ifma", "p384_mulx"}) {
        const Curve &curve = curve_named(name);
        const int nearly_full = curve.order.bits() - 8;
        const auto leaks = [&](int bits, unsigned planted) {
            const double t = compare(curve, bits, planted, pairs);

            printf("| %s | %d | %u | %.1f |\n", name, bits, planted, t);
            return t > kThreshold;
        };

        if (!runs_here(curve.engine)) {
            printf("| %s | | | skipped: the CPU cannot run it |\n", name);
            continue;
        }
        for (const int bits : {8, curve.order.bits() / 2, nearly_full})
            as_expected &= !leaks(bits, 0);
        as_expected &= leaks(nearly_full, 25) || leaks(nearly_full, 400);
    }
    return as_expected ? 0 : 1;
} catch (const std::exception &error) {
    (void)fprintf(stderr, "curves_timing: %s\n", error.what());
    return 2;
}
