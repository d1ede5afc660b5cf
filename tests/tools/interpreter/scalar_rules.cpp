// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Instructions on the general-purpose registers.
#include "lanes.h"

#include <bit>
#include <stdexcept>

namespace checker
{
namespace
{

unsigned width(const Operation &op)
{
    return 8 * op.bytes;
}
u64 input(const Operation &op, unsigned i)
{
    return op.in[i]->q[0] & low_bytes(op.bytes);
}
bool top_bit(const Operation &op, u64 value)
{
    return value >> (width(op) - 1) & 1;
}

int64_t sign_extended(u64 value, unsigned bytes)
{
    return as_signed(value << (64 - 8 * bytes)) >> (64 - 8 * bytes);
}

void set_flag(Operation &op, Flag flag, bool value)
{
    op.flags = (op.flags & ~flag) | (value ? flag : 0);
}

void set_result(Operation &op, u64 result, bool carry, bool overflow)
{
    op.out[0].q[0] = result &= low_bytes(op.bytes);
    op.flags = carry * CF | (result == 0) * ZF | top_bit(op, result) * SF | overflow * OF;
}

void set_sum(Operation &op, u64 a, u64 b, bool carry)
{
    const u64 sum = a + b + carry;

    set_result(op, sum, top_bit(op, (a & b) | ((a | b) & ~sum)), top_bit(op, ~(a ^ b) & (a ^ sum)));
}

void set_difference(Operation &op, u64 a, u64 b, bool borrow)
{
    set_sum(op, a, ~b, !borrow);
    op.flags ^= CF;
}

template <bool with_carry> void add(Operation &op)
{
    set_sum(op, input(op, 0), input(op, 1), with_carry && (op.flags & CF));
}

template <bool with_borrow> void subtract(Operation &op)
{
    set_difference(op, input(op, 0), input(op, 1), with_borrow && (op.flags & CF));
}

void negate(Operation &op)
{
    set_difference(op, 0, input(op, 0), false);
}

template <int amount> void count(Operation &op)
{
    const bool carry = op.flags & CF;

    set_sum(op, input(op, 0), static_cast<u64>(amount), false);
    set_flag(op, CF, carry);
}

template <Flag chain> void add_in_chain(Operation &op)
{
    const u64 a = input(op, 0);
    const u64 b = input(op, 1);
    const u64 sum = a + b + ((op.flags & chain) != 0);

    op.out[0].q[0] = sum;
    set_flag(op, chain, top_bit(op, (a & b) | ((a | b) & ~sum)));
}

template <auto function> void logic(Operation &op)
{
    set_result(op, function(input(op, 0), input(op, 1)), false, false);
}

void invert(Operation &op)
{
    op.out[0].q[0] = ~input(op, 0);
}

void multiply(Operation &op)
{
    const u128 product = u128{input(op, 0)} * input(op, 1);

    op.out[0].q[0] = static_cast<u64>(product >> width(op));
    op.out[1].q[0] = static_cast<u64>(product);
}

void multiply_signed(Operation &op)
{
    __extension__ using i128 = __int128;
    const i128 product =
        i128{sign_extended(input(op, 0), op.bytes)} * sign_extended(input(op, 1), op.bytes);
    const bool overflow = product != sign_extended(static_cast<u64>(product), op.bytes);

    set_result(op, static_cast<u64>(product), overflow, overflow);
    op.out[1].q[0] = static_cast<u64>(product >> width(op));
}

void divide(Operation &op)
{
    const u64 divisor = input(op, 0);
    const u128 dividend = u128{input(op, 2)} << width(op) | input(op, 1);

    if (input(op, 2) >= divisor)
        throw std::domain_error("the quotient overflows");
    op.out[0].q[0] = static_cast<u64>(dividend / divisor);
    op.out[1].q[0] = static_cast<u64>(dividend % divisor);
}

unsigned shift_count(const Operation &op)
{
    return op.in[op.inputs - 1]->b[0] & (op.bytes == 8 ? 63 : 31);
}

// A count of zero leaves the flags alone.
void shl(Operation &op)
{
    const u64 value = input(op, 0);
    const unsigned n = shift_count(op);

    op.out[0].q[0] = value;
    if (n == 0)
        return;
    const bool carry = top_bit(op, value << (n - 1));
    set_result(op, value << n, carry, carry != top_bit(op, value << n));
}

void set_shifted_right(Operation &op, u64 value, u64 fill)
{
    const unsigned n = shift_count(op);

    op.out[0].q[0] = value;
    if (n == 0)
        return;
    const u64 result = value >> n | shift_left(fill, width(op) - n);
    set_result(op, result, value >> (n - 1) & 1, top_bit(op, value ^ result));
}

void shr(Operation &op)
{
    set_shifted_right(op, input(op, 0), 0);
}
void sar(Operation &op)
{
    set_shifted_right(op, input(op, 0), -u64{top_bit(op, input(op, 0))});
}
void ror(Operation &op)
{
    set_shifted_right(op, input(op, 0), input(op, 0));
}

void shrd(Operation &op)
{
    set_shifted_right(op, input(op, 0), input(op, 1));
}

template <auto compute> void without_flags(Operation &op)
{
    const uint16_t flags = op.flags;

    compute(op);
    op.flags = flags;
}

void highest_bit(Operation &op)
{
    const u64 value = input(op, 1);

    op.out[0].q[0] = value ? std::bit_width(value) - 1 : input(op, 0);
    set_flag(op, ZF, value == 0);
}

void move(Operation &op)
{
    op.out[0].q[0] = op.in[0]->q[0] & low_bytes(op.in_bytes[0]);
}
bool below(uint16_t flags)
{
    return flags & CF;
}
bool zero(uint16_t flags)
{
    return flags & ZF;
}
bool negative(uint16_t flags)
{
    return flags & SF;
}
bool overflowed(uint16_t flags)
{
    return flags & OF;
}
bool below_or_equal(uint16_t flags)
{
    return below(flags) || zero(flags);
}
bool less(uint16_t flags)
{
    return negative(flags) != overflowed(flags);
}
template <Condition holds> bool unless(uint16_t flags)
{
    return !holds(flags);
}

template <Condition holds> void move_if(Operation &op)
{
    op.out[0].q[0] = input(op, holds(op.flags));
}
#define JUMP_CASES(name, holds)                                                                    \
    case MNEMONIC(J##name):                                                                        \
        return holds;                                                                              \
    case MNEMONIC(JN##name):                                                                       \
        return unless<holds>

const Rule rules[] = {
    {MNEMONIC(MOV), move, Flow::Moves},
    {MNEMONIC(MOVZX), move, Flow::Moves},
    {MNEMONIC(LEA), move},
    {MNEMONIC(CMOVB), move_if<below>, Flow::Whole, 0, Accumulates},
    {MNEMONIC(CMOVZ), move_if<zero>, Flow::Whole, 0, Accumulates},
    {MNEMONIC(CMOVS), move_if<negative>, Flow::Whole, 0, Accumulates},
    {MNEMONIC(CMOVNB), move_if<unless<below>>, Flow::Whole, 0, Accumulates},
    {MNEMONIC(CMOVNZ), move_if<unless<zero>>, Flow::Whole, 0, Accumulates},
    {MNEMONIC(CMOVNS), move_if<unless<negative>>, Flow::Whole, 0, Accumulates},
    {MNEMONIC(CMOVNBE), move_if<unless<below_or_equal>>, Flow::Whole, 0, Accumulates},
    {MNEMONIC(ADD), add<false>},
    {MNEMONIC(ADC), add<true>},
    {MNEMONIC(ADCX), add_in_chain<CF>},
    {MNEMONIC(ADOX), add_in_chain<OF>},
    {MNEMONIC(SUB), subtract<false>, Flow::Whole, 0, SelfCancels},
    {MNEMONIC(SBB), subtract<true>, Flow::Whole, 0, SelfCancels},
    {MNEMONIC(CMP), subtract<false>, Flow::Whole, 0, SelfCancels},
    {MNEMONIC(NEG), negate},
    {MNEMONIC(INC), count<1>},
    {MNEMONIC(DEC), count<-1>},
    {MNEMONIC(AND), logic<bit_and>},
    {MNEMONIC(TEST), logic<bit_and>},
    {MNEMONIC(OR), logic<bit_or>},
    {MNEMONIC(XOR), logic<bit_xor>, Flow::Whole, 0, SelfCancels | Xor},
    {MNEMONIC(NOT), invert},
    {MNEMONIC(MULX), multiply},
    {MNEMONIC(IMUL), multiply_signed},
    {MNEMONIC(DIV), divide, Flow::Whole, 0, VariableTime},
    {MNEMONIC(BSR), highest_bit, Flow::Whole, 0, VariableTime | Accumulates},
    {MNEMONIC(SHL), shl},
    {MNEMONIC(SHR), shr},
    {MNEMONIC(SAR), sar},
    {MNEMONIC(SHRD), shrd, Flow::Whole, 0, Accumulates},
    {MNEMONIC(SHRX), without_flags<shr>},
    {MNEMONIC(RORX), without_flags<ror>},
    {MNEMONIC(CLC), [](Operation &op) { set_flag(op, CF, false); }},
};

} // namespace

std::span<const Rule> scalar_rules()
{
    return rules;
}

Condition jump_condition(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
        JUMP_CASES(B, below);
        JUMP_CASES(Z, zero);
        JUMP_CASES(O, overflowed);
        JUMP_CASES(BE, below_or_equal);
        JUMP_CASES(L, less);
    default:
        return nullptr;
    }
}

} // namespace checker
