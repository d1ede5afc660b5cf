// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Instructions that only AVX-512 has. For an EVEX encoding, a rule here overrides one of the same
// mnemonic in vector_rules.cpp.
#include "lanes.h"

#include <bit>

namespace checker
{
namespace
{

constexpr u64 limb_mask = (u64{1} << 52) - 1;

template <unsigned shift> u64 multiply_add_52(u64 sum, u64 a, u64 b)
{
    return sum + (static_cast<u64>(u128{a & limb_mask} * (b & limb_mask) >> shift) & limb_mask);
}

void ternary_logic(Operation &op)
{
    const auto choose = [](u64 bits, u64 if_set, u64 if_clear) {
        return (bits & if_set) | (~bits & if_clear);
    };
    const auto row = [&](unsigned i) { return -(op.immediate >> i & 1); };

    generate<u64>(op, [&](unsigned i) {
        const u64 b = op.in[1]->q[i];
        const u64 c = op.in[2]->q[i];

        return choose(op.in[0]->q[i],
                      choose(b, choose(c, row(7), row(6)), choose(c, row(5), row(4))),
                      choose(b, choose(c, row(3), row(2)), choose(c, row(1), row(0))));
    });
}

template <typename T> void align_elements(Operation &op)
{
    const unsigned count = elements<T>(op);

    generate<T>(op, [&](unsigned i) {
        const unsigned from = i + (op.immediate & (count - 1));

        return from < count ? op.in[1]->at<T>(from) : op.in[0]->at<T>(from - count);
    });
}

void shuffle_blocks(Operation &op)
{
    const size_t blocks = op.bytes / 16;

    for (size_t i = 0; i < blocks; i++) {
        const size_t from = op.immediate >> (i * blocks / 2) & (blocks - 1);

        std::memcpy(op.out[0].b + 16 * i, op.in[i >= blocks / 2]->b + 16 * from, 16);
    }
}

// Input `indices` picks from input `low` followed by the last input.
template <typename T, unsigned indices, unsigned low> void permute_two(Operation &op)
{
    const unsigned count = elements<T>(op);

    generate<T>(op, [&](unsigned i) {
        const T from = op.in[indices]->at<T>(i);

        return op.in[from & count ? 2 : low]->template at<T>(from & (count - 1));
    });
}

template <typename T, bool is_signed> void compare_by_immediate(Operation &op)
{
    for (unsigned i = 0; i < elements<T>(op); i++) {
        const T a = op.in[0]->at<T>(i);
        const T b = op.in[1]->at<T>(i);
        const bool less = is_signed ? greater(b, a) : a < b;
        const bool outcomes[] = {a == b, less, less || a == b, false};

        op.out[0].q[0] |= u64{outcomes[op.immediate & 3] != ((op.immediate & 4) != 0)} << i;
    }
}

void signs_to_mask(Operation &op)
{
    for (unsigned i = 0; i < op.bytes; i++)
        op.out[0].q[0] |= u64{op.in[0]->b[i]} >> 7 << i;
}

constexpr auto share_bits = [](auto a, auto b) { return (a & b) != 0; };
constexpr auto share_no_bits = [](auto a, auto b) { return (a & b) == 0; };
constexpr auto rotate_right = [](auto a, u64 n) { return std::rotr(a, static_cast<int>(n & 63)); };
constexpr auto rotate_left = [](auto a, u64 n) { return std::rotl(a, static_cast<int>(n & 63)); };
constexpr auto xnor = [](auto a, auto b) { return ~(a ^ b); };

template <typename T, auto function> void mask_binary(Operation &op)
{
    op.out[0].at<T>(0) = static_cast<T>(function(op.in[0]->at<T>(0), op.in[1]->at<T>(0)));
}

template <typename T> void mask_not(Operation &op)
{
    op.out[0].at<T>(0) = ~op.in[0]->at<T>(0);
}

template <typename T> void mask_or_test(Operation &op)
{
    const T either = op.in[0]->at<T>(0) | op.in[1]->at<T>(0);

    op.flags = (either == 0 ? ZF : 0) | (either == static_cast<T>(~0ULL) ? CF : 0);
}

#define MASK_RULES(size, T)                                                                        \
    {MNEMONIC(KMOV##size), copy_low<sizeof(T)>, Flow::Moves},                                      \
        {MNEMONIC(KAND##size), mask_binary<T, bit_and>},                                           \
        {MNEMONIC(KANDN##size), mask_binary<T, and_not>},                                          \
        {MNEMONIC(KOR##size), mask_binary<T, bit_or>},                                             \
        {MNEMONIC(KXOR##size), mask_binary<T, bit_xor>, Flow::Whole, 0, SelfCancels},              \
        {MNEMONIC(KXNOR##size), mask_binary<T, xnor>, Flow::Whole, 0, SelfCancels},                \
        {MNEMONIC(KADD##size), mask_binary<T, plus>},                                              \
        {MNEMONIC(KSHIFTL##size), mask_binary<T, shift_left>},                                     \
        {MNEMONIC(KSHIFTR##size), mask_binary<T, shift_right>},                                    \
        {MNEMONIC(KNOT##size), mask_not<T>},                                                       \
    {                                                                                              \
        MNEMONIC(KORTEST##size), mask_or_test<T>                                                   \
    }

#define ELEMENT_RULES(size, T)                                                                     \
    {MNEMONIC(VPXOR##size), binary<u64, bit_xor>, Flow::Lanes, sizeof(T), SelfCancels | Xor},      \
        {MNEMONIC(VPAND##size), binary<u64, bit_and>, Flow::Lanes, sizeof(T)},                     \
        {MNEMONIC(VPANDN##size), binary<u64, and_not>, Flow::Lanes, sizeof(T)},                    \
        {MNEMONIC(VPOR##size), binary<u64, bit_or>, Flow::Lanes, sizeof(T)},                       \
        {MNEMONIC(VPTERNLOG##size), ternary_logic, Flow::Lanes, sizeof(T), Accumulates},           \
        {MNEMONIC(VPROR##size), by_count<T, rotate_right>, Flow::Lanes, sizeof(T)},                \
        {MNEMONIC(VPROL##size), by_count<T, rotate_left>, Flow::Lanes, sizeof(T)},                 \
        {MNEMONIC(VALIGN##size), align_elements<T>, Flow::Moves, sizeof(T)},                       \
        {MNEMONIC(VPERMT2##size), permute_two<T, 1, 0>, Flow::Moves, sizeof(T),                    \
         Accumulates | SteeredBy1},                                                                \
        {MNEMONIC(VPERMI2##size), permute_two<T, 0, 1>, Flow::Moves, sizeof(T),                    \
         Accumulates | SteeredBy0},                                                                \
        {MNEMONIC(VPCMP##size), compare_by_immediate<T, true>},                                    \
        {MNEMONIC(VPCMPU##size), compare_by_immediate<T, false>},                                  \
        {MNEMONIC(VPCMPEQ##size), compare_to_mask<T, equal>},                                      \
        {MNEMONIC(VPCMPGT##size), compare_to_mask<T, greater>},                                    \
        {MNEMONIC(VPTESTM##size), compare_to_mask<T, share_bits>},                                 \
    {                                                                                              \
        MNEMONIC(VPTESTNM##size), compare_to_mask<T, share_no_bits>                                \
    }

const Rule rules[] = {
    {MNEMONIC(VMOVDQA32), copy, Flow::Moves, 4},
    {MNEMONIC(VMOVDQA64), copy, Flow::Moves, 8},
    {MNEMONIC(VMOVDQU8), copy, Flow::Moves, 1},
    {MNEMONIC(VMOVDQU32), copy, Flow::Moves, 4},
    {MNEMONIC(VMOVDQU64), copy, Flow::Moves, 8},
    {MNEMONIC(VBROADCASTI32X4), broadcast<16>, Flow::Moves, 4},
    {MNEMONIC(VBROADCASTI64X2), broadcast<16>, Flow::Moves, 8},
    {MNEMONIC(VBROADCASTI64X4), broadcast<32>, Flow::Moves, 8},
    {MNEMONIC(VEXTRACTI32X4), extract<16>, Flow::Moves, 4},
    {MNEMONIC(VEXTRACTI64X2), extract<16>, Flow::Moves, 8},
    {MNEMONIC(VEXTRACTI64X4), extract<32>, Flow::Moves, 8},
    {MNEMONIC(VINSERTI32X4), insert<16>, Flow::Moves, 4},
    {MNEMONIC(VINSERTI64X2), insert<16>, Flow::Moves, 8},
    {MNEMONIC(VINSERTI64X4), insert<32>, Flow::Moves, 8},
    {MNEMONIC(VSHUFI32X4), shuffle_blocks, Flow::Moves, 4},
    {MNEMONIC(VSHUFI64X2), shuffle_blocks, Flow::Moves, 8},
    {MNEMONIC(VPERMB), permute<u8>, Flow::Moves, 1, SteeredBy0},
    {MNEMONIC(VPERMW), permute<u16>, Flow::Moves, 2, SteeredBy0},
    {MNEMONIC(VPERMT2B), permute_two<u8, 1, 0>, Flow::Moves, 1, Accumulates | SteeredBy1},
    {MNEMONIC(VPERMI2B), permute_two<u8, 0, 1>, Flow::Moves, 1, Accumulates | SteeredBy0},
    {MNEMONIC(VPMOVB2M), signs_to_mask},
    {MNEMONIC(VPMADD52LUQ), ternary<u64, multiply_add_52<0>>, Flow::Lanes, 8, Accumulates},
    {MNEMONIC(VPMADD52HUQ), ternary<u64, multiply_add_52<52>>, Flow::Lanes, 8, Accumulates},
    {MNEMONIC(VPSRAQ), by_count<u64, shift_signed>, Flow::Lanes, 8, SteeredBy1},
    ELEMENT_RULES(D, u32),
    ELEMENT_RULES(Q, u64),
    MASK_RULES(B, u8),
    MASK_RULES(W, u16),
    MASK_RULES(D, u32),
    MASK_RULES(Q, u64),
};

} // namespace

std::span<const Rule> avx512_rules()
{
    return rules;
}

} // namespace checker
