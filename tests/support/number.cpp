// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "number.h"

namespace support
{
namespace
{

template <typename Operation> Number compute(Operation operation)
{
    BN_CTX *context = BN_CTX_new();
    BIGNUM *result = BN_new();
    const bool ok = operation(result, context);
    Number number = Number::adopt(result);

    BN_CTX_free(context);
    require(ok, "big integer arithmetic");
    return number;
}

// Marks each i for which first + 2 * i * direction has a small odd factor.
std::vector<bool> sieve(const Number &first, int direction, size_t span)
{
    const uint64_t factor_limit = 1 << std::min(first.bits() / 2, 16);
    std::vector<bool> factor_is_composite(factor_limit);
    std::vector<bool> marked(span);

    for (uint64_t factor = 3; factor < factor_limit; factor += 2) {
        if (factor_is_composite[factor])
            continue;
        for (uint64_t multiple = factor * factor; multiple < factor_limit; multiple += factor)
            factor_is_composite[multiple] = true;

        const uint64_t rest = BN_mod_word(first.get(), factor);
        const uint64_t distance = direction > 0 ? factor - rest : rest;
        for (uint64_t i = distance * ((factor + 1) / 2) % factor; i < span; i += factor)
            marked[i] = true;
    }
    return marked;
}

// Fermat's test is enough for candidates that no adversary chose; base 2 fails beside 2^k.
bool is_probable_prime(const Number &candidate)
{
    return power(3, candidate - 1, candidate) == 1 && power(5, candidate - 1, candidate) == 1;
}

} // namespace

Number::Number(uint64_t small)
{
    BIGNUM *made = BN_new();

    BN_set_word(made, small);
    value.reset(made, BN_free);
}

Number Number::adopt(BIGNUM *owned)
{
    Number number;

    require(owned != nullptr, "make a big integer");
    number.value.reset(owned, BN_free);
    return number;
}

Number Number::from_bytes(const Bytes &big_endian)
{
    return adopt(BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), nullptr));
}

Bytes Number::bytes(size_t size) const
{
    Bytes result(size);

    require(BN_num_bytes(get()) <= static_cast<int>(size), "fit a big integer");
    if (size > 0)
        BN_bn2binpad(get(), result.data(), static_cast<int>(size));
    return result;
}

Number operator+(const Number &a, const Number &b)
{
    return compute([&](BIGNUM *r, BN_CTX *) { return BN_add(r, a.get(), b.get()); });
}

Number operator-(const Number &a, const Number &b)
{
    return compute([&](BIGNUM *r, BN_CTX *) { return BN_sub(r, a.get(), b.get()); });
}

Number operator*(const Number &a, const Number &b)
{
    return compute([&](BIGNUM *r, BN_CTX *c) { return BN_mul(r, a.get(), b.get(), c); });
}

Number operator/(const Number &a, const Number &b)
{
    return compute([&](BIGNUM *r, BN_CTX *c) { return BN_div(r, nullptr, a.get(), b.get(), c); });
}

Number operator%(const Number &a, const Number &b)
{
    return compute([&](BIGNUM *r, BN_CTX *c) { return BN_nnmod(r, a.get(), b.get(), c); });
}

Number operator<<(const Number &a, int bits)
{
    return compute([&](BIGNUM *r, BN_CTX *) { return BN_lshift(r, a.get(), bits); });
}

bool operator==(const Number &a, const Number &b)
{
    return BN_cmp(a.get(), b.get()) == 0;
}

std::strong_ordering operator<=>(const Number &a, const Number &b)
{
    return BN_cmp(a.get(), b.get()) <=> 0;
}

Number gcd(const Number &a, const Number &b)
{
    return compute([&](BIGNUM *r, BN_CTX *c) { return BN_gcd(r, a.get(), b.get(), c); });
}

Number inverse(const Number &a, const Number &modulus)
{
    return compute([&](BIGNUM *r, BN_CTX *c) {
        return BN_mod_inverse(r, a.get(), modulus.get(), c) != nullptr;
    });
}

Number power(const Number &base, const Number &exponent, const Number &modulus)
{
    return compute([&](BIGNUM *r, BN_CTX *c) {
        return BN_mod_exp(r, base.get(), exponent.get(), modulus.get(), c);
    });
}

Number random_below(Random &random, const Number &limit)
{
    return Number::from_bytes(random.bytes(limit.bits() / 8 + 9)) % limit;
}

Number find_prime(const Number &start, int direction, const Number &e)
{
    const size_t span = 4096;
    const auto move = [&](const Number &from, uint64_t by) {
        return direction > 0 ? from + by : from - by;
    };

    for (Number first = move(start, !BN_is_odd(start.get()));; first = move(first, 2 * span)) {
        const std::vector<bool> marked = sieve(first, direction, span);

        for (size_t i = 0; i < span; i++) {
            if (marked[i])
                continue;
            Number candidate = move(first, 2 * i);
            if (gcd((candidate - 1) % e, e) == 1 && is_probable_prime(candidate))
                return candidate;
        }
    }
}

Number random_prime(Random &random, int bits, const Number &e)
{
    const Number quarter = Number(1) << (bits - 2);

    for (;;) {
        Number prime = find_prime(quarter * 3 + random_below(random, quarter), 1, e);

        if (prime.bits() == bits)
            return prime;
    }
}

} // namespace support
