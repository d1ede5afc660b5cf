// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "pairs.h"

#include <algorithm>
#include <chrono>
#include <future>

namespace
{

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

double calls_per_second(const Operation &operation, Clock::time_point deadline)
{
    const auto start = Clock::now();
    auto now = start;
    double calls = 0;
    for (; calls == 0 || now < deadline; now = Clock::now()) {
        operation();
        calls++;
    }
    return calls / std::chrono::duration<double>(now - start).count();
}

double measure_rate(const Side &side, Clock::duration length)
{
    // One deadline for all, so that no thread runs on alone.
    const auto deadline = Clock::now() + length;
    std::vector<std::future<double>> others;
    for (size_t i = 1; i < side.threads.size(); i++) {
        others.push_back(
            std::async(std::launch::async, calls_per_second, std::cref(side.threads[i]), deadline));
    }
    double rate = calls_per_second(side.threads[0], deadline);
    for (auto &other : others)
        rate += other.get();
    return rate * side.units_per_call;
}

void compare(benchmark::State &state, const Comparison &comparison)
{
    // Threads need time to spread over the cores.
    const auto length = comparison.subject.threads.size() > 1 ? 100ms : 25ms;
    const Side *const sides[] = {&comparison.subject, &comparison.reference};
    for (const Side *side : sides)
        measure_rate(*side, length);

    std::vector<double> rates[2];
    std::vector<double> ratios;
    while (state.KeepRunning()) {
        const size_t first = ratios.size() % 2;
        for (const size_t side : {first, 1 - first})
            rates[side].push_back(measure_rate(*sides[side], length));
        ratios.push_back(rates[0].back() / rates[1].back());
    }
    state.counters["subject"] = quantile(rates[0], 0.5);
    state.counters["reference"] = quantile(rates[1], 0.5);
    state.counters["ratio"] = quantile(ratios, 0.5);
    state.counters["ratio_q1"] = quantile(ratios, 0.25);
    state.counters["ratio_q3"] = quantile(ratios, 0.75);
}

} // namespace

double quantile(std::vector<double> values, double fraction)
{
    std::sort(values.begin(), values.end());
    return values[static_cast<size_t>(fraction * static_cast<double>(values.size()))];
}

void add_benchmark(const std::string &name, int iterations,
                   const std::function<void(benchmark::State &)> &body)
{
    benchmark::RegisterBenchmark(name.c_str(), [body](benchmark::State &state) {
        try {
            body(state);
        } catch (const std::exception &error) {
            state.SkipWithError(error.what());
        }
    })->Iterations(iterations);
}

void add_comparison(const std::string &name, int pairs, const std::function<Comparison()> &prepare)
{
    add_benchmark(name, pairs, [prepare](benchmark::State &state) { compare(state, prepare()); });
}
