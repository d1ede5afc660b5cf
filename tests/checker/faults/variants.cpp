// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "variants.h"

#include <algorithm>

namespace checker
{
namespace
{

// A prime whose exponent has no two adjacent ones. However an engine cuts that into windows, it
// never uses most entries of its table. The prime is chosen so that 65537 * dp = 1 + 65536 * (p -
// 1).
Number prime_with_sparse_exponent(unsigned bits, unsigned seed)
{
    for (support::Random random(seed);;) {
        Bytes upper = random.bytes(bits / 8 - 2);

        for (uint8_t &byte : upper)
            byte &= 0xaa;
        upper.front() |= 0x80;
        upper.back() = (upper.back() & ~2) | 1;
        const Number high = Number::from_bytes(upper);
        Number candidate = (high << 16) + high + 2;

        if (BN_check_prime(candidate.get(), nullptr, nullptr) == 1)
            return candidate;
    }
}

const support::RsaKey &key_with_sparse_exponents(unsigned bits)
{
    static std::map<unsigned, support::RsaKey> found;

    if (!found.contains(bits)) {
        const support::RsaKey key = support::RsaKey::from_primes(
            prime_with_sparse_exponent(bits, 1), prime_with_sparse_exponent(bits, 2));

        for (const Number &exponent : {key.dp, key.dq})
            support::require(std::ranges::none_of(exponent.bytes(),
                                                  [](uint8_t byte) { return byte & byte >> 1; }),
                             "make sparse exponents");
        found.emplace(bits, key);
    }
    return found.at(bits);
}

Subject with_result(Subject subject, const Number &m)
{
    subject.choose_result(m);
    return subject;
}

} // namespace

std::list<Variant> make_variants(const rr_engine &engine, unsigned prime_bits)
{
    const Subject ordinary(prime_bits, prime_bits, 65537);
    const auto [smaller, larger] = std::minmax(ordinary.p, ordinary.q);
    const Number between = (smaller + larger) / 2;
    std::list<Variant> variants;

    variants.emplace_back(engine, "m above both primes", ordinary);
    variants.emplace_back(engine, "sparse exponents",
                          Subject(key_with_sparse_exponents(prime_bits), 1));
    variants.emplace_back(engine, "a short m", with_result(ordinary, 0x0123456789abcdef));
    variants.emplace_back(
        engine, "p < m < q",
        with_result(Subject(support::RsaKey::from_primes(smaller, larger), 2), between));
    variants.emplace_back(
        engine, "q < m < p",
        with_result(Subject(support::RsaKey::from_primes(larger, smaller), 3), between));
    return variants;
}

} // namespace checker
