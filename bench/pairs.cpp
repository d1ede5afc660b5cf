// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "pairs.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <future>

namespace
{

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

double seconds_on(clockid_t clock)
{
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

double calls_per_second(const Operation &operation, Clock::time_point deadline, clockid_t clock)
{
    const double start = seconds_on(clock);
    unsigned int calls = 0;
    for (; calls == 0 || Clock::now() < deadline; calls++)
        operation();
    return calls / (seconds_on(clock) - start);
}

double measure_rate(const Side &side, Clock::duration length, clockid_t clock)
{
    // One deadline for all, so that no thread runs on alone.
    const auto deadline = Clock::now() + length;
    std::vector<std::future<double>> others;
    for (size_t i = 1; i < side.threads.size(); i++) {
        others.push_back(std::async(std::launch::async, calls_per_second,
                                    std::cref(side.threads[i]), deadline, clock));
    }
    double rate = calls_per_second(side.threads[0], deadline, clock);
    for (auto &other : others)
        rate += other.get();
    return rate * side.units_per_call;
}

void compare(benchmark::State &state, const Comparison &comparison)
{
    // Threads need time to spread over the cores.
    const bool has_threads = comparison.subject.threads.size() > 1;
    const auto length = has_threads ? 100ms : 25ms;
    // CPU time leaves out other programs' turns. It would also hide threads' waits for each other.
    const clockid_t clock = has_threads ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID;
    const Side *const sides[] = {&comparison.subject, &comparison.reference};
    for (const Side *side : sides)
        measure_rate(*side, length, clock);

    std::vector<double> rates[2];
    std::vector<double> ratios;
    while (state.KeepRunning()) {
        const size_t first = ratios.size() % 2;
        for (const size_t side : {first, 1 - first})
            rates[side].push_back(measure_rate(*sides[side], length, clock));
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
