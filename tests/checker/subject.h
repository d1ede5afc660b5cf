// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the checks run on: a seeded key, an input, and the answer, known without any engine.
#pragma once

#include "interpreter/runner.h"
#include "support/rsa_key.h"

namespace checker
{

using support::Bytes;
using support::Number;

// The length of each size class's primes.
constexpr std::array<unsigned, 3> class_bits = {1024, 1536, 2048};

// A public exponent of 256 bits, the most there can be, with ones and zeros throughout.
Number longest_exponent();

Bytes to_little_endian(const Number &value, size_t size);

// On the CPU if it can run the engine. Otherwise interpreted, unless the same step has lately run
// on the same state. Nothing is checked.
rr_outcome run_fastest(const rr_engine &engine, const Step &step);

// The steps in the middle of a phase repeat their neighbours' code. For large primes they are
// nearly all of an operation, so only a full run traces them.
bool is_worth_tracing(const rr_engine &engine, const Step &step);

// The name of the step's phase, in a private operation.
std::string phase_name(const rr_engine &engine, const Step &step);

class Subject : public support::RsaKey
{
public:
    // The public exponent is 3, 65537 or the longest.
    Subject(unsigned p_bits, unsigned q_bits, const Number &public_exponent, unsigned seed = 0);
    Subject(const support::RsaKey &clear, unsigned seed);

    Number m; // small enough that m + n fits the size class
    Number c;
    void choose_result(const Number &result);

    MasterKey master_key{};
    Bytes sealed_key;
    rr_work work{};

    // Asks for c^d from a zeroed rr_work, and keeps what the caller gets.
    rr_status run(const Runner &runner, bool with_rejection_key = true);
    Number output;
    Bytes rejection_output;

    const rr_key *key() const { return reinterpret_cast<const rr_key *>(sealed_key.data()); }
    size_t result_bytes() const { return 2 * size_t{rr_rsa(key())->prime_bytes}; }
    Bytes rejection_key() const;
    std::vector<Bytes> secrets() const;

    // Whether the running operation has written all of rr_work.sealed_result.
    bool result_is_sealed() const;
    void replace_sealed_result(const Number &replacement);

private:
    Bytes hash_of_d() const;
};

} // namespace checker
