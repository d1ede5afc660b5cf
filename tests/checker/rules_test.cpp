// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Holds the interpreter's rules against the CPU.
#include "interpreter/runner.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <gtest/gtest.h>
#include <limits>
#include <random>
#include <set>
#include <xmmintrin.h>

extern "C" void rr_run_sample(checker::Registers *registers, uintptr_t sample, int with_avx512);

namespace checker
{
namespace
{

static_assert(offsetof(Registers, flags) == 70 * sizeof(Value), "see rule_samples.asm");

// Carries, equality and zero need values that uniform ones never are, and so does the rounding of a
// sum of doubles that are near in size.
uint64_t awkward_value(std::mt19937_64 &random)
{
    const uint64_t drawn = random();
    const auto limb = std::bit_cast<uint64_t>(static_cast<double>(drawn >> 12));
    const auto product = std::bit_cast<uint64_t>(0x1p104) | drawn >> 12;
    const auto infinity = std::bit_cast<uint64_t>(std::numeric_limits<double>::infinity());
    const uint64_t choices[] = {drawn,      drawn, drawn, 0,       ~0ULL,   1ULL << 63,
                                drawn % 70, limb,  limb,  product, infinity};

    return choices[random() % std::size(choices)];
}

// Flags that the manuals leave undefined differ between CPUs.
uint16_t defined_flags(uintptr_t sample)
{
    return (CF | ZF | SF | OF) & ~instruction_at(sample).flags_undefined;
}

void compare_with_cpu(uintptr_t sample, bool with_avx512, std::mt19937_64 &random)
{
    alignas(64) std::array<uint64_t, 16> memory{};
    Machine machine;

    for (Value &value : machine.registers.values)
        std::ranges::generate(value.q, [&] { return awkward_value(random); });
    std::ranges::generate(memory, [&] { return awkward_value(random); });
    machine.registers[NO_REGISTER] = {};
    machine.registers[RSI].q[0] = address_of(memory.data());
    machine.registers.flags = random() & (CF | ZF | SF | OF);
    machine.registers[MXCSR].q[0] = _MM_MASK_MASK | (random() & _MM_ROUND_MASK);

    Registers expected = machine.registers;
    auto expected_memory = memory;
    const unsigned host_mxcsr = _mm_getcsr();
    _mm_setcsr(machine.registers[MXCSR].d[0]);
    rr_run_sample(&expected, sample, with_avx512);
    _mm_setcsr(host_mxcsr);
    std::swap(memory, expected_memory);
    machine.grant_write(memory.data(), sizeof(memory));
    machine.call(sample);

    ASSERT_EQ(memory, expected_memory);
    ASSERT_EQ((machine.registers.flags ^ expected.flags) & defined_flags(sample), 0);
    for (unsigned i = 0; i < DR0; i++) {
        const size_t bytes = std::min(register_bytes(i), with_avx512 ? 64U : 32U);

        ASSERT_TRUE(i == RSP || std::memcmp(machine.registers[i].b, expected[i].b, bytes) == 0)
            << register_name(i);
    }
}

template <typename F> void for_each_sample(const char *first, const char *end, F visit)
{
    const Range samples = {symbol_address(first), symbol_address(end)};

    for (uintptr_t at = samples.begin; at < samples.end; at += disassemble(at).length + 1) {
        SCOPED_TRACE(disassemble(at).text);
        EXPECT_NO_THROW(visit(at));
    }
}

void compare_samples(const char *first, const char *end, bool with_avx512)
{
    std::mt19937_64 random(1);

    for_each_sample(first, end, [&](uintptr_t sample) {
        const auto *results = testing::UnitTest::GetInstance()->current_test_info()->result();
        const int earlier_failures = results->total_part_count();

        for (int i = 0; i < 200 && results->total_part_count() == earlier_failures; i++)
            compare_with_cpu(sample, with_avx512, random);
    });
}

TEST(Rules, AgreeWithTheCpu)
{
    if (const char *feature = rr_engine_missing_feature(rr_engine_named("fma")))
        GTEST_SKIP() << "this CPU lacks " << feature;
    compare_samples("rr_samples", "rr_avx512_samples", false);
}

TEST(Rules, AgreeWithTheCpuOnAvx512)
{
    if (const char *feature = rr_engine_missing_feature(rr_engine_named("ifma")))
        GTEST_SKIP() << "this CPU lacks " << feature;
    compare_samples("rr_avx512_samples", "rr_samples_end", true);
}

TEST(Rules, EachHasASample)
{
    // Random operands would make the first two trap. Whole steps cover all three.
    std::set sampled = {MNEMONIC(DIV), MNEMONIC(LDMXCSR), MNEMONIC(STMXCSR)};

    for_each_sample("rr_samples", "rr_samples_end", [&](uintptr_t sample) {
        sampled.insert(instruction_at(sample).rule.mnemonic);
    });
    for (const auto rules : {scalar_rules(), vector_rules(), float_rules(), avx512_rules()}) {
        for (const Rule &rule : rules)
            EXPECT_TRUE(sampled.contains(rule.mnemonic)) << "Zydis's mnemonic " << rule.mnemonic;
    }
}

} // namespace
} // namespace checker
