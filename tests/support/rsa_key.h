// SPDX-License-Identifier: MIT OR GPL-2.0-only
// RSA keys in the clear, and OpenSSL as the reference.
#pragma once

#include "number.h"

#include <openssl/evp.h>
#include <ostream>

namespace support
{

struct RsaKey {
    Number n, e, d, p, q, dp, dq, qinv;
    std::shared_ptr<EVP_PKEY> openssl;

    // d is the inverse of e mod lcm(p - 1, q - 1).
    static RsaKey from_primes(const Number &p, const Number &q, const Number &e = 65537);
    static RsaKey from_pem(const Bytes &pem, const std::string &passphrase = "");

    size_t size() const { return (n.bits() + 7) / 8; }
    Bytes pem() const; // PKCS#8

    // input^d mod n by OpenSSL's RSA; both have size() bytes.
    Bytes private_raw(const Bytes &input) const;
    Bytes public_raw(const Bytes &input) const;

    // 0, 1, n - 1, multiples of p and q, limb patterns, and what gives such results.
    std::vector<Bytes> edge_inputs() const;
};

// The modulus has exactly p_bits + q_bits bits.
struct KeyShape {
    std::string name;
    int p_bits;
    int q_bits;
    Number e = 65537;
};

inline std::ostream &operator<<(std::ostream &out, const KeyShape &shape)
{
    return out << shape.name;
}

// The same key for the same arguments, everywhere. About 0.05 s at 2048 bits and 0.5 s at 4096.
RsaKey seeded_key(const KeyShape &shape, uint64_t seed = 1);
RsaKey seeded_key(int bits, uint64_t seed = 1);

// Each size class at both of its ends, unequal primes in both orders, small and large exponents.
std::vector<KeyShape> key_shapes();

} // namespace support
