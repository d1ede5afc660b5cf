// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Big integers with operators, and seeded primes.
#pragma once

#include "basics.h"

#include <compare>
#include <memory>
#include <openssl/bn.h>

namespace support
{

class Number
{
public:
    Number(uint64_t small = 0);
    static Number adopt(BIGNUM *owned);
    static Number from_bytes(const Bytes &big_endian);

    const BIGNUM *get() const { return value.get(); }
    int bits() const { return BN_num_bits(get()); }
    Bytes bytes(size_t size) const; // big-endian, zero-padded
    Bytes bytes() const { return bytes(BN_num_bytes(get())); }

private:
    std::shared_ptr<const BIGNUM> value;
};

Number operator+(const Number &a, const Number &b);
Number operator-(const Number &a, const Number &b);
Number operator*(const Number &a, const Number &b);
Number operator/(const Number &a, const Number &b);
Number operator%(const Number &a, const Number &b); // never negative
Number operator<<(const Number &a, int bits);
bool operator==(const Number &a, const Number &b);
std::strong_ordering operator<=>(const Number &a, const Number &b);

Number gcd(const Number &a, const Number &b);
Number inverse(const Number &a, const Number &modulus);
Number power(const Number &base, const Number &exponent, const Number &modulus);

Number random_below(Random &random, const Number &limit);

// The nearest prime p, from `start` upward (direction 1) or downward (-1), with gcd(p - 1, e) = 1.
Number find_prime(const Number &start, int direction, const Number &e);

// A prime of exactly this length, whose two top bits are set.
Number random_prime(Random &random, int bits, const Number &e);

} // namespace support
