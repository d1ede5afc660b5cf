// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The clock and the paired t-test of the timing tests.
#pragma once

#include <x86intrin.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

// The test is repeated on several crops of the outliers, so chance alone can exceed the usual 4.5.
constexpr double kThreshold = 5;
constexpr size_t kKeptPercentages[] = {10, 25, 50, 75, 90, 99};

inline uint64_t read_ticks()
{
    _mm_lfence();
    const uint64_t ticks = __rdtsc();
    _mm_lfence();
    return ticks;
}

// Without a leak the differences are symmetric about 0, however they are cropped by size.
inline double largest_t(std::vector<double> differences)
{
    std::sort(differences.begin(), differences.end(),
              [](double a, double b) { return std::abs(a) < std::abs(b); });
    double largest = 0, sum = 0, squares = 0;
    size_t used = 0;
    for (const size_t percent : kKeptPercentages) {
        for (; used < differences.size() * percent / 100; used++) {
            sum += differences[used];
            squares += differences[used] * differences[used];
        }
        largest = std::fmax(largest, std::abs(sum) / std::sqrt(squares));
    }
    return largest;
}
