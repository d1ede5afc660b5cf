// SPDX-License-Identifier: MIT OR GPL-2.0-only
// MMX, AVX2, AES and carry-less instructions, at every width that they have.
#include "lanes.h"

#include <immintrin.h>

namespace checker
{
namespace
{

__m128i block(const Value *value, size_t i)
{
    return _mm_load_si128(reinterpret_cast<const __m128i *>(value) + i);
}

// The host computes the 128-bit form, once for each lane.
template <auto function> void blockwise(Operation &op)
{
    for (size_t i = 0; i < op.bytes / 16; i++)
        _mm_store_si128(reinterpret_cast<__m128i *>(op.out) + i,
                        function(block(op.in[0], i), block(op.in[1], i)));
}

constexpr auto aes_round = [](__m128i state, __m128i key) { return _mm_aesenc_si128(state, key); };
constexpr auto aes_last_round = [](__m128i state, __m128i key) {
    return _mm_aesenclast_si128(state, key);
};
constexpr auto shuffle_bytes = [](__m128i data, __m128i from) {
    return _mm_shuffle_epi8(data, from);
};

void multiply_carryless(Operation &op)
{
    for (size_t i = 0; i < op.bytes / 16; i++) {
        const u64 a = op.in[0]->q[2 * i + (op.immediate & 1)];
        const u64 b = op.in[1]->q[2 * i + (op.immediate >> 4 & 1)];

        _mm_store_si128(reinterpret_cast<__m128i *>(op.out) + i,
                        _mm_clmulepi64_si128(_mm_cvtsi64_si128(as_signed(a)),
                                             _mm_cvtsi64_si128(as_signed(b)), 0));
    }
}

constexpr auto greater_signed = [](auto a, auto b) { return as_signed(a) > as_signed(b); };

template <typename T, auto predicate> void compare(Operation &op)
{
    generate<T>(op, [&](unsigned i) {
        return predicate(op.in[0]->at<T>(i), op.in[1]->at<T>(i)) ? ~T{0} : T{0};
    });
}

template <typename T> void shuffle_fours(Operation &op)
{
    generate<T>(op, [&](unsigned i) {
        return op.in[0]->at<T>((i & ~3U) + (op.immediate >> 2 * (i & 3) & 3));
    });
}

void permute_quadwords(Operation &op)
{
    const bool by_immediate = op.in_bytes[1] == 1;

    by_immediate ? shuffle_fours<u64>(op) : permute<u64>(op);
}

void permute_halves(Operation &op)
{
    generate<u64>(op, [&](unsigned i) {
        const u64 choice = op.immediate >> 4 * (i / 2);

        return choice & 8 ? 0 : op.in[choice >> 1 & 1]->q[2 * (choice & 1) + i % 2];
    });
}

void interleave_low_quadwords(Operation &op)
{
    generate<u64>(op, [&](unsigned i) { return op.in[i & 1]->q[i & ~1U]; });
}

template <typename T> void blend(Operation &op)
{
    generate<T>(op, [&](unsigned i) { return op.in[op.immediate >> i % 8 & 1]->at<T>(i); });
}

template <typename T> T choose_by_sign(T a, T b, T choice)
{
    return as_signed(choice) < 0 ? b : a;
}

// Each 128-bit lane is 16 bytes, from `offset` up, of the pair high:low. Null stands for zeros.
void funnel_bytes(Operation &op, const Value *high, const Value *low, u64 offset)
{
    for (unsigned at = 0; at < op.bytes; at += 16) {
        u8 pair[48] = {};

        if (low)
            std::memcpy(pair, low->b + at, 16);
        if (high)
            std::memcpy(pair + 16, high->b + at, 16);
        std::memcpy(op.out[0].b + at, pair + std::min<u64>(offset, 32), 16);
    }
}

void align_bytes(Operation &op)
{
    funnel_bytes(op, op.in[0], op.in[1], op.immediate);
}
void shift_bytes_right(Operation &op)
{
    funnel_bytes(op, nullptr, op.in[0], op.immediate);
}

void shift_bytes_left(Operation &op)
{
    funnel_bytes(op, op.in[0], nullptr, 16 - std::min<u64>(op.immediate, 16));
}

void test_bits(Operation &op)
{
    u64 common = 0;
    u64 only_second = 0;

    for (unsigned i = 0; i < elements<u64>(op); i++) {
        common |= op.in[0]->q[i] & op.in[1]->q[i];
        only_second |= ~op.in[0]->q[i] & op.in[1]->q[i];
    }
    op.flags = (common ? 0 : ZF) | (only_second ? 0 : CF);
}

const Rule rules[] = {
    {MNEMONIC(LDMXCSR), copy_low<4>, Flow::Moves},
    {MNEMONIC(STMXCSR), copy_low<4>, Flow::Moves},
    {MNEMONIC(MOVQ), copy_low<8>, Flow::Moves},
    {MNEMONIC(MOVDQ2Q), copy_low<8>, Flow::Moves},
    {MNEMONIC(VMOVD), copy_low<4>, Flow::Moves},
    {MNEMONIC(VMOVQ), copy_low<8>, Flow::Moves},
    {MNEMONIC(VMOVDQA), copy, Flow::Moves},
    {MNEMONIC(VMOVDQU), copy, Flow::Moves},
    {MNEMONIC(VPBROADCASTD), broadcast<4>, Flow::Moves, 4},
    {MNEMONIC(VPBROADCASTQ), broadcast<8>, Flow::Moves, 8},
    {MNEMONIC(VBROADCASTI128), broadcast<16>, Flow::Moves},
    {MNEMONIC(VPEXTRB), extract<1>, Flow::Moves},
    {MNEMONIC(VPEXTRD), extract<4>, Flow::Moves},
    {MNEMONIC(VPEXTRQ), extract<8>, Flow::Moves},
    {MNEMONIC(VEXTRACTI128), extract<16>, Flow::Moves},
    {MNEMONIC(VPINSRB), insert<1>, Flow::Moves},
    {MNEMONIC(VPINSRQ), insert<8>, Flow::Moves},
    {MNEMONIC(VINSERTI128), insert<16>, Flow::Moves},
    {MNEMONIC(VPSHUFB), blockwise<shuffle_bytes>, Flow::Moves, 1, SteeredBy1},
    {MNEMONIC(VPSHUFD), shuffle_fours<u32>, Flow::Moves, 4},
    {MNEMONIC(VPERMD), permute<u32>, Flow::Moves, 4, SteeredBy0},
    {MNEMONIC(VPERMQ), permute_quadwords, Flow::Moves, 8, SteeredBy0},
    {MNEMONIC(VPERM2I128), permute_halves, Flow::Moves},
    {MNEMONIC(VPALIGNR), align_bytes, Flow::Moves, 1},
    {MNEMONIC(VPSLLDQ), shift_bytes_left, Flow::Moves},
    {MNEMONIC(VPSRLDQ), shift_bytes_right, Flow::Moves},
    {MNEMONIC(VPUNPCKLQDQ), interleave_low_quadwords, Flow::Moves, 8},
    {MNEMONIC(VPBLENDD), blend<u32>, Flow::Moves},
    {MNEMONIC(VBLENDVPS), ternary<u32, choose_by_sign<u32>>, Flow::Lanes},

    {MNEMONIC(PXOR), binary<u64, bit_xor>, Flow::Lanes, 0, SelfCancels | Xor},
    {MNEMONIC(VPXOR), binary<u64, bit_xor>, Flow::Lanes, 0, SelfCancels | Xor},
    {MNEMONIC(VPAND), binary<u64, bit_and>, Flow::Lanes},
    {MNEMONIC(VPANDN), binary<u64, and_not>, Flow::Lanes},
    {MNEMONIC(VPOR), binary<u64, bit_or>, Flow::Lanes},
    {MNEMONIC(VPADDB), binary<u8, plus>, Flow::Lanes, 1},
    {MNEMONIC(VPADDD), binary<u32, plus>, Flow::Lanes, 4},
    {MNEMONIC(VPADDQ), binary<u64, plus>, Flow::Lanes, 8},
    {MNEMONIC(VPSUBQ), binary<u64, minus>, Flow::Lanes, 8},
    {MNEMONIC(PSLLQ), by_count<u64, shift_left>, Flow::Lanes, 0, SteeredBy1},
    {MNEMONIC(PSRLQ), by_count<u64, shift_right>, Flow::Lanes, 0, SteeredBy1},
    {MNEMONIC(VPSLLD), by_count<u32, shift_left>, Flow::Lanes, 4, SteeredBy1},
    {MNEMONIC(VPSLLQ), by_count<u64, shift_left>, Flow::Lanes, 8, SteeredBy1},
    {MNEMONIC(VPSRLD), by_count<u32, shift_right>, Flow::Lanes, 4, SteeredBy1},
    {MNEMONIC(VPSRLQ), by_count<u64, shift_right>, Flow::Lanes, 8, SteeredBy1},
    {MNEMONIC(VPSRAD), by_count<u32, shift_signed>, Flow::Lanes, 4, SteeredBy1},
    {MNEMONIC(VPSLLVQ), binary<u64, shift_left>, Flow::Lanes, 8},
    {MNEMONIC(VPSRLVQ), binary<u64, shift_right>, Flow::Lanes, 8},
    {MNEMONIC(VPCMPEQD), compare<u32, equal>, Flow::Lanes, 0, SelfCancels},
    {MNEMONIC(VPCMPEQQ), compare<u64, equal>, Flow::Lanes, 0, SelfCancels},
    {MNEMONIC(VPCMPGTQ), compare<u64, greater_signed>, Flow::Lanes, 0, SelfCancels},
    {MNEMONIC(VPTEST), test_bits},

    {MNEMONIC(VAESENC), blockwise<aes_round>, Flow::Blocks, 0, AesRound},
    {MNEMONIC(VAESENCLAST), blockwise<aes_last_round>, Flow::Blocks, 0, AesLastRound},
    {MNEMONIC(VPCLMULQDQ), multiply_carryless, Flow::Blocks},
};

} // namespace

std::span<const Rule> vector_rules()
{
    return rules;
}

} // namespace checker
