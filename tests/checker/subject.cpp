// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "subject.h"

#include <algorithm>
#include <map>
#include <openssl/hmac.h>
#include <openssl/sha.h>

extern "C" {
#include "lib/plaintext/confine.h"
#include "lib/plaintext/seal.h"
}

namespace checker
{
namespace
{

// Suits every public exponent, so that it is sought only once.
const Number &seeded_prime(unsigned bits, unsigned seed)
{
    static std::map<std::pair<unsigned, unsigned>, Number> found;
    const auto [entry, is_new] = found.try_emplace({bits, seed});
    support::Random random(seed << 16 | bits);

    if (is_new)
        entry->second = random_prime(random, bits, longest_exponent() * 3 * 65537);
    return entry->second;
}

Bytes seal(const EVP_PKEY *clear, const MasterKey &master_key)
{
    struct Sealing {
        rr_master master;
        const EVP_PKEY *clear;
        regrsa_public_key sealed;
    } sealing = {{master_key.data(), {}, {}}, clear, {}};
    const auto run_sealing = [](void *argument) {
        auto *job = static_cast<Sealing *>(argument);

        return rr_seal(&job->sealed, job->clear, &job->master);
    };

    support::require(rr_confine(run_sealing, &sealing) == REGRSA_OK, "seal the key");
    return {sealing.sealed.content, sealing.sealed.content + rr_key_bytes(&sealing.sealed.sealed)};
}

// After step 0, a step depends on nothing but its number, the master key and the working state.
rr_outcome interpret_or_recall(const rr_engine &engine, const Step &step)
{
    constexpr size_t capacity = 256;
    using Start = std::tuple<rr_step_function *, uint32_t, Bytes, Bytes>;
    static std::map<Start, std::pair<rr_outcome, Bytes>> remembered;
    const std::span state(bytes_at(address_of(step.work)), sizeof(*step.work));
    const Start start{engine.step,
                      step.number,
                      {step.master_key, step.master_key + sizeof(MasterKey)},
                      {state.begin(), state.end()}};

    if (const auto entry = remembered.find(start); entry != remembered.end() && step.number > 0) {
        std::ranges::copy(entry->second.second, state.begin());
        return entry->second.first;
    }
    const rr_outcome outcome = interpret_step(engine, step);

    if (remembered.size() == capacity)
        remembered.clear();
    remembered[start] = {outcome, {state.begin(), state.end()}};
    return outcome;
}

} // namespace

Number longest_exponent()
{
    return Number::from_bytes(
        support::from_hex("f0e1d2c3b4a5968778695a4b3c2d1e0f0123456789abcdeffedcba9876543211"));
}

Bytes to_little_endian(const Number &value, size_t size)
{
    const Bytes bytes = value.bytes(size);

    return {bytes.rbegin(), bytes.rend()};
}

rr_outcome run_fastest(const rr_engine &engine, const Step &step)
{
    static std::map<std::string, bool> runs_here; // CPUID is slow in a virtual machine
    const auto [entry, is_new] = runs_here.try_emplace(engine.build);

    if (is_new)
        entry->second = !rr_engine_missing_feature(&engine);
    return entry->second ? engine.step(step.key, step.work, step.number)
                         : interpret_or_recall(engine, step);
}

bool is_worth_tracing(const rr_engine &engine, const Step &step)
{
    const auto phase = [&](uint32_t number) {
        return rr_phase_of_step(engine.size_classes, step.key, number);
    };

    return support::count(false, true) || rr_rsa(step.key)->prime_bytes == class_bits[0] / 8 ||
           step.number == 0 || phase(step.number - 1) != phase(step.number + 1);
}

std::string phase_name(const rr_engine &engine, const Step &step)
{
    const rr_phase *phase = rr_phase_of_step(engine.size_classes, step.key, step.number);

    support::require(phase != nullptr, "find the phase of step " + std::to_string(step.number));
    return phase->name;
}

Subject::Subject(unsigned p_bits, unsigned q_bits, const Number &public_exponent, unsigned seed)
    : Subject(from_primes(seeded_prime(p_bits, 2 * seed), seeded_prime(q_bits, 2 * seed + 1),
                          public_exponent),
              seed)
{
}

Subject::Subject(const support::RsaKey &clear, unsigned seed) : RsaKey(clear)
{
    support::Random random(seed);

    std::ranges::copy(random.bytes(master_key.size()), master_key.begin());
    sealed_key = seal(openssl.get(), master_key);
    choose_result(random_below(random, std::min(n, (Number(1) << 8 * result_bytes()) - n)));
}

void Subject::choose_result(const Number &result)
{
    m = result;
    c = power(m, e, n);
}

rr_status Subject::run(const Runner &runner, bool with_rejection_key)
{
    Bytes bytes = c.bytes(size());

    work = {};
    bytes.resize(size() + RR_REJECTION_KEY_BYTES);
    const rr_request request =
        rr_rsa_request(key(), bytes.data(), bytes.data(), with_rejection_key);
    const rr_status status = rr_private(&runner, &work, &request);
    rejection_output.assign(bytes.end() - RR_REJECTION_KEY_BYTES, bytes.end());
    bytes.resize(size());
    output = Number::from_bytes(bytes);
    return status;
}

Bytes Subject::hash_of_d() const
{
    Bytes hash(SHA256_DIGEST_LENGTH);

    SHA256(d.bytes(size()).data(), size(), hash.data());
    return hash;
}

Bytes Subject::rejection_key() const
{
    Bytes result(RR_REJECTION_KEY_BYTES);

    HMAC(EVP_sha256(), hash_of_d().data(), SHA256_DIGEST_LENGTH, c.bytes(size()).data(), size(),
         result.data(), nullptr);
    return result;
}

std::vector<Bytes> Subject::secrets() const
{
    std::vector<Bytes> all = {hash_of_d(), {master_key.begin(), master_key.end()}};

    for (const Number &integer : {d, p, q, dp, dq, qinv})
        all.push_back(to_little_endian(integer, integer.bytes().size()));
    for (const rr_purpose half : {RR_PURPOSE_FILE_KEY_LOW, RR_PURPOSE_FILE_KEY_HIGH}) {
        const auto block = derive_block(master_key.data(), half, key()->salt);

        all.emplace_back(block.begin(), block.end());
    }
    return all;
}

bool Subject::result_is_sealed() const
{
    for (size_t at = 0; at < result_bytes(); at += RR_BLOCK_BYTES) {
        if (std::ranges::all_of(std::span(work.sealed_result + at, RR_BLOCK_BYTES),
                                std::logical_not{}))
            return false;
    }
    return true;
}

// Counter mode lets whoever knows the plaintext choose another.
void Subject::replace_sealed_result(const Number &replacement)
{
    for (const Number &plaintext : {m, replacement}) {
        const Bytes bytes = to_little_endian(plaintext, result_bytes());

        for (size_t i = 0; i < bytes.size(); i++)
            RR_TWIN(&work, sealed_result)[i] = work.sealed_result[i] ^= bytes[i];
    }
}

} // namespace checker
