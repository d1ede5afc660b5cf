// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Compares two rates by interleaved pairs of short runs, so that both meet the same clock speed and
// the same neighbours.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>
#include <vector>

using Operation = std::function<void()>;

// What one side of a comparison runs: an operation for each of its threads.
struct Side {
    std::vector<Operation> threads;
    double units_per_call = 1;
};

struct Comparison {
    Side subject;
    Side reference;
};

// The value that this fraction of the values lies below.
double quantile(std::vector<double> values, double fraction);

// Registers a benchmark of `iterations` iterations; an exception fails only that benchmark.
void add_benchmark(const std::string &name, int iterations,
                   const std::function<void(benchmark::State &)> &body);

// Its counters are both sides' median rates, and the quartiles of the pairs' ratios.
void add_comparison(const std::string &name, int pairs, const std::function<Comparison()> &prepare);
