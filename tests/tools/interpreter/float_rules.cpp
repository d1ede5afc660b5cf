// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Double-precision arithmetic. The C library computes it, under the interpreted MXCSR's rounding.
// No rule sets MXCSR's exception flags: the leak checker demands that they be set already.
#include "lanes.h"

#include <bit>
#include <cmath>
#include <xmmintrin.h>

namespace checker
{
namespace
{

constexpr u64 quiet_bit = u64{1} << 51;
constexpr u64 one = std::bit_cast<u64>(1.0);

// a * b + sign * c. Of several NaNs, the first is the result.
u64 fused(u64 a, u64 b, u64 c, double sign)
{
    const auto value = [](u64 bits) { return std::bit_cast<double>(bits); };

    for (const u64 operand : {a, b, c}) {
        if (std::isnan(value(operand)))
            return operand | quiet_bit;
    }
    return std::bit_cast<u64>(std::fma(value(a), value(b), sign * value(c)));
}

template <typename F> void generate_rounded(Operation &op, F element)
{
    const unsigned host_mxcsr = _mm_getcsr();

    _mm_setcsr(_MM_MASK_MASK | _MM_EXCEPT_MASK | (op.mxcsr & _MM_ROUND_MASK));
    generate<u64>(op, element);
    _mm_setcsr(host_mxcsr);
}

template <int sign> void add(Operation &op)
{
    generate_rounded(op,
                     [&](unsigned i) { return fused(op.in[0]->q[i], one, op.in[1]->q[i], sign); });
}

void multiply_add_213(Operation &op)
{
    generate_rounded(
        op, [&](unsigned i) { return fused(op.in[1]->q[i], op.in[0]->q[i], op.in[2]->q[i], 1); });
}

template <int sign> void multiply_add_231(Operation &op)
{
    generate_rounded(op, [&](unsigned i) {
        return fused(op.in[1]->q[i], op.in[2]->q[i], op.in[0]->q[i], sign);
    });
}

void gather_signs(Operation &op)
{
    for (unsigned i = 0; i < elements<u64>(op); i++)
        op.out[0].q[0] |= op.in[0]->q[i] >> 63 << i;
}

const Rule rules[] = {
    {MNEMONIC(VADDPD), add<1>, Flow::Lanes, 0, Floating},
    {MNEMONIC(VSUBPD), add<-1>, Flow::Lanes, 0, Floating},
    {MNEMONIC(VFMADD213PD), multiply_add_213, Flow::Lanes, 0, Accumulates | Floating},
    {MNEMONIC(VFMADD231PD), multiply_add_231<1>, Flow::Lanes, 0, Accumulates | Floating},
    {MNEMONIC(VFMSUB231PD), multiply_add_231<-1>, Flow::Lanes, 0, Accumulates | Floating},
    {MNEMONIC(VMOVMSKPD), gather_signs},
};

} // namespace

std::span<const Rule> float_rules()
{
    return rules;
}

} // namespace checker
