// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the curves' engines must compute, by OpenSSL and plain integers.
#pragma once

#include "interpreter/runner.h"
#include "support/number.h"

#include <ostream>
#include <span>

namespace curves
{

using checker::MasterKey;
using support::Bytes;
using support::Number;
using Seed = std::array<uint8_t, RR_BLOCK_BYTES>; // as rr_work has it, with a last byte of zero

struct Point {
    Number x, y;
};

// A curve, on one of its engines.
struct Curve {
    rr_key_type_id type;
    size_t bytes;
    Number prime, order;
    const rr_engine &engine;

    std::string name() const { return engine.build; }
    bool is_edwards() const { return type == RR_KEY_ED25519; }
    Point times_base(const Number &k) const;
};

const Curve &curve_named(const std::string &name); // such as p256_mulx

Bytes little_endian(const Number &value, size_t size);
Number from_little_endian(std::span<const uint8_t> bytes);
Bytes joined(Bytes first, const Bytes &second);
Bytes sha512(const Bytes &message);

// A private key is d, big-endian and of full width, or Ed25519's seed.
Bytes public_half(const Curve &curve, const Bytes &private_key);
Bytes secret_half(const Curve &curve, const Bytes &private_key);

// The header has the vault's id and the salt already.
Bytes seal(const Curve &curve, const MasterKey &master, const rr_key &header,
           const Bytes &private_key);

// What the master key and the header's salt give.
Bytes generated_private_key(const Curve &curve, const MasterKey &master, const rr_key &header);
Number ecdsa_nonce(const Curve &curve, const MasterKey &master, const rr_key &header,
                   const Seed &seed, const Bytes &digest);

// r and then s, big-endian.
Bytes ecdsa_signature(const Curve &curve, const Bytes &private_key, const Bytes &digest,
                      const Number &k);
bool openssl_verifies_ecdsa(const Curve &curve, const Bytes &private_key, const Bytes &digest,
                            const Bytes &signature);

Bytes openssl_ed25519_signature(const Bytes &private_key, const Bytes &message);

} // namespace curves
