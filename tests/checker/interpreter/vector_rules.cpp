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

void shuffle_doubles(Operation &op)
{
    generate<u64>(op,
                  [&](unsigned i) { return op.in[i & 1]->q[(i & ~1U) + (op.immediate >> i & 1)]; });
}

void shuffle_singles(Operation &op)
{
    generate<u32>(op, [&](unsigned i) {
        return op.in[i >> 1 & 1]->d[(i & ~3U) + (op.immediate >> 2 * (i & 3) & 3)];
    });
}

template <typename T, unsigned half> void interleave(Operation &op)
{
    const unsigned group = std::min(per_block<T>, elements<T>(op));

    generate<T>(op, [&](unsigned i) {
        const unsigned within = i & (group - 1);

        return op.in[i & 1]->at<T>(i - within + (half * group + within) / 2);
    });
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

template <typename T> void gather_signs(Operation &op)
{
    for (unsigned i = 0; i < elements<T>(op); i++)
        op.out[0].q[0] |= u64{as_signed(op.in[0]->at<T>(i)) < 0} << i;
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

constexpr auto multiply_low_halves = [](u64 a, u64 b) { return (a & ~0U) * (b & ~0U); };

// A rule for an instruction's VEX form and its MMX or SSE form.
#define BOTH_FORMS(name, ...)                                                                      \
    {MNEMONIC(V##name), __VA_ARGS__},                                                              \
    {                                                                                              \
        MNEMONIC(name), __VA_ARGS__                                                                \
    }

const Rule rules[] = {
    BOTH_FORMS(MOVD, copy_low<4>, Flow::Moves),
    BOTH_FORMS(MOVQ, copy_low<8>, Flow::Moves),
    BOTH_FORMS(MOVDQA, copy, Flow::Moves),
    BOTH_FORMS(MOVDQU, copy, Flow::Moves),
    {MNEMONIC(MOVQ2DQ), copy_low<8>, Flow::Moves},
    {MNEMONIC(MOVDQ2Q), copy_low<8>, Flow::Moves},
    {MNEMONIC(VPBROADCASTB), broadcast<1>, Flow::Moves, 1},
    {MNEMONIC(VPBROADCASTW), broadcast<2>, Flow::Moves, 2},
    {MNEMONIC(VPBROADCASTD), broadcast<4>, Flow::Moves, 4},
    {MNEMONIC(VPBROADCASTQ), broadcast<8>, Flow::Moves, 8},
    {MNEMONIC(VBROADCASTI128), broadcast<16>, Flow::Moves},
    {MNEMONIC(VPEXTRB), extract<1>, Flow::Moves},
    {MNEMONIC(VPEXTRW), extract<2>, Flow::Moves},
    {MNEMONIC(VPEXTRD), extract<4>, Flow::Moves},
    {MNEMONIC(VPEXTRQ), extract<8>, Flow::Moves},
    {MNEMONIC(VEXTRACTI128), extract<16>, Flow::Moves},
    {MNEMONIC(VPINSRB), insert<1>, Flow::Moves},
    {MNEMONIC(VPINSRW), insert<2>, Flow::Moves},
    {MNEMONIC(VPINSRD), insert<4>, Flow::Moves},
    {MNEMONIC(VPINSRQ), insert<8>, Flow::Moves},
    {MNEMONIC(VINSERTI128), insert<16>, Flow::Moves},
    {MNEMONIC(VPMOVZXBQ), zero_extend<u8, u64>, Flow::Moves, 8},
    {MNEMONIC(VPMOVZXDQ), zero_extend<u32, u64>, Flow::Moves, 8},
    {MNEMONIC(VPSHUFB), blockwise<shuffle_bytes>, Flow::Moves, 1, SteeredBy1},
    {MNEMONIC(VPSHUFD), shuffle_fours<u32>, Flow::Moves, 4},
    {MNEMONIC(VSHUFPS), shuffle_singles, Flow::Moves, 4},
    {MNEMONIC(VSHUFPD), shuffle_doubles, Flow::Moves, 8},
    {MNEMONIC(VPERMD), permute<u32>, Flow::Moves, 4, SteeredBy0},
    {MNEMONIC(VPERMQ), permute_quadwords, Flow::Moves, 8, SteeredBy0},
    {MNEMONIC(VPERM2I128), permute_halves, Flow::Moves},
    {MNEMONIC(VPALIGNR), align_bytes, Flow::Moves, 1},
    {MNEMONIC(VPSLLDQ), shift_bytes_left, Flow::Moves},
    {MNEMONIC(VPSRLDQ), shift_bytes_right, Flow::Moves},
    BOTH_FORMS(PUNPCKLDQ, interleave<u32, 0>, Flow::Moves, 4),
    BOTH_FORMS(PUNPCKHDQ, interleave<u32, 1>, Flow::Moves, 4),
    {MNEMONIC(VPUNPCKLQDQ), interleave<u64, 0>, Flow::Moves, 8},
    {MNEMONIC(VPUNPCKHQDQ), interleave<u64, 1>, Flow::Moves, 8},
    {MNEMONIC(VPBLENDW), blend<u16>, Flow::Moves},
    {MNEMONIC(VPBLENDD), blend<u32>, Flow::Moves},
    {MNEMONIC(VPBLENDVB), ternary<u8, choose_by_sign<u8>>, Flow::Lanes},
    {MNEMONIC(VBLENDVPS), ternary<u32, choose_by_sign<u32>>, Flow::Lanes},
    {MNEMONIC(VBLENDVPD), ternary<u64, choose_by_sign<u64>>, Flow::Lanes},

    BOTH_FORMS(PXOR, binary<u64, bit_xor>, Flow::Lanes, 0, SelfCancels | Xor),
    BOTH_FORMS(PAND, binary<u64, bit_and>, Flow::Lanes),
    BOTH_FORMS(PANDN, binary<u64, and_not>, Flow::Lanes),
    BOTH_FORMS(POR, binary<u64, bit_or>, Flow::Lanes),
    BOTH_FORMS(PADDB, binary<u8, plus>, Flow::Lanes, 1),
    BOTH_FORMS(PADDD, binary<u32, plus>, Flow::Lanes, 4),
    BOTH_FORMS(PADDQ, binary<u64, plus>, Flow::Lanes, 8),
    BOTH_FORMS(PSUBD, binary<u32, minus>, Flow::Lanes, 4),
    BOTH_FORMS(PSUBQ, binary<u64, minus>, Flow::Lanes, 8),
    BOTH_FORMS(PMULUDQ, binary<u64, multiply_low_halves>, Flow::Lanes, 8),
    BOTH_FORMS(PSLLD, by_count<u32, shift_left>, Flow::Lanes, 4, SteeredBy1),
    BOTH_FORMS(PSLLQ, by_count<u64, shift_left>, Flow::Lanes, 8, SteeredBy1),
    BOTH_FORMS(PSRLD, by_count<u32, shift_right>, Flow::Lanes, 4, SteeredBy1),
    BOTH_FORMS(PSRLQ, by_count<u64, shift_right>, Flow::Lanes, 8, SteeredBy1),
    BOTH_FORMS(PSRAD, by_count<u32, shift_signed>, Flow::Lanes, 4, SteeredBy1),
    {MNEMONIC(VPSLLVD), binary<u32, shift_left>, Flow::Lanes, 4},
    {MNEMONIC(VPSLLVQ), binary<u64, shift_left>, Flow::Lanes, 8},
    {MNEMONIC(VPSRLVD), binary<u32, shift_right>, Flow::Lanes, 4},
    {MNEMONIC(VPSRLVQ), binary<u64, shift_right>, Flow::Lanes, 8},
    BOTH_FORMS(PCMPEQB, compare<u8, equal>, Flow::Lanes, 0, SelfCancels),
    BOTH_FORMS(PCMPEQD, compare<u32, equal>, Flow::Lanes, 0, SelfCancels),
    BOTH_FORMS(PCMPEQQ, compare<u64, equal>, Flow::Lanes, 0, SelfCancels),
    BOTH_FORMS(PCMPGTD, compare<u32, greater>, Flow::Lanes),
    BOTH_FORMS(PCMPGTQ, compare<u64, greater>, Flow::Lanes),
    {MNEMONIC(VPMOVMSKB), gather_signs<u8>},
    {MNEMONIC(VMOVMSKPD), gather_signs<u64>},
    {MNEMONIC(VPTEST), test_bits},

    BOTH_FORMS(AESENC, blockwise<aes_round>, Flow::Blocks, 0, AesRound),
    BOTH_FORMS(AESENCLAST, blockwise<aes_last_round>, Flow::Blocks, 0, AesLastRound),
    BOTH_FORMS(PCLMULQDQ, multiply_carryless, Flow::Blocks),
};

} // namespace

std::span<const Rule> vector_rules()
{
    return rules;
}

} // namespace checker
