// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "subject.h"

#include <algorithm>
#include <map>
#include <memory>
#include <openssl/core_names.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

extern "C" {
#include "lib/confine.h"
#include "lib/seal.h"
}

namespace checker
{
namespace
{

mpz_class seeded_bits(unsigned bits, unsigned seed)
{
    gmp_randclass random(gmp_randinit_default);

    random.seed(seed << 16 | bits);
    return random.get_z_bits(bits);
}

// Starts with the bits 110, so that a product has its full length and room above it.
const mpz_class &seeded_prime(unsigned bits, unsigned seed)
{
    static std::map<std::pair<unsigned, unsigned>, mpz_class> found;
    const auto [entry, is_new] = found.try_emplace({bits, seed});
    mpz_class &prime = entry->second;

    if (is_new) {
        prime = mpz_class(6) << (bits - 3) | seeded_bits(bits - 3, seed);
        do
            mpz_nextprime(prime.get_mpz_t(), prime.get_mpz_t());
        while (gcd(prime - 1, 3 * 65537 * longest_exponent()) != 1);
    }
    return prime;
}

mpz_class inverse(const mpz_class &value, const mpz_class &modulus)
{
    mpz_class result;

    mpz_invert(result.get_mpz_t(), value.get_mpz_t(), modulus.get_mpz_t());
    return result;
}

size_t size_of(const mpz_class &value)
{
    return mpz_sizeinbase(value.get_mpz_t(), 256);
}

} // namespace

mpz_class longest_exponent()
{
    return mpz_class(1) << 255 | seeded_bits(255, 0) | 1;
}

Bytes to_little_endian(const mpz_class &value, size_t size)
{
    Bytes bytes(std::max(size, size_of(value)));

    mpz_export(bytes.data(), nullptr, -1, 1, 0, 0, value.get_mpz_t());
    return bytes;
}

rr_outcome run_fastest(const rr_engine &engine, const Step &step)
{
    static std::map<std::string, bool> runs_here; // CPUID is slow in a virtual machine
    const auto [entry, is_new] = runs_here.try_emplace(engine.name);

    if (is_new)
        entry->second = !rr_engine_missing_feature(&engine);
    return entry->second ? engine.step(step.key, step.work, step.number)
                         : interpret_step(engine, step);
}

Subject::Subject(unsigned p_bits, unsigned q_bits, mpz_class public_exponent, unsigned seed)
    : p(seeded_prime(p_bits, 2 * seed)), q(seeded_prime(q_bits, 2 * seed + 1)), n(p * q),
      e(std::move(public_exponent)), d(inverse(e, lcm(p - 1, q - 1))),
      m(seeded_bits(p_bits + q_bits - 3, seed)), c(encrypt(m))
{
    std::ranges::copy(to_little_endian(seeded_bits(8 * master_key.size(), seed), master_key.size()),
                      master_key.begin());
    seal();
}

std::vector<std::pair<const char *, mpz_class>> Subject::private_integers() const
{
    return {{OSSL_PKEY_PARAM_RSA_D, d},
            {OSSL_PKEY_PARAM_RSA_FACTOR1, p},
            {OSSL_PKEY_PARAM_RSA_FACTOR2, q},
            {OSSL_PKEY_PARAM_RSA_EXPONENT1, d % (p - 1)},
            {OSSL_PKEY_PARAM_RSA_EXPONENT2, d % (q - 1)},
            {OSSL_PKEY_PARAM_RSA_COEFFICIENT1, inverse(q, p)}};
}

void Subject::seal()
{
    auto integers = private_integers();
    std::vector<Bytes> buffers;
    std::vector<OSSL_PARAM> parameters;

    integers.insert(integers.end(), {{OSSL_PKEY_PARAM_RSA_N, n}, {OSSL_PKEY_PARAM_RSA_E, e}});
    for (const auto &[name, value] : integers) {
        Bytes &bytes = buffers.emplace_back(to_little_endian(value, 0));

        parameters.push_back(OSSL_PARAM_construct_BN(name, bytes.data(), bytes.size()));
    }
    parameters.push_back(OSSL_PARAM_construct_end());

    struct Sealing {
        rr_master master;
        EVP_PKEY *clear;
        regrsa_public_key sealed;
    } sealing = {{master_key.data(), {}, {}}, nullptr, {}};
    const auto run_sealing = [](void *argument) {
        auto *job = static_cast<Sealing *>(argument);

        return rr_seal(&job->sealed, job->clear, &job->master);
    };
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr);
    const bool ok =
        EVP_PKEY_fromdata_init(context) > 0 &&
        EVP_PKEY_fromdata(context, &sealing.clear, EVP_PKEY_KEYPAIR, parameters.data()) > 0 &&
        rr_confine(run_sealing, &sealing) == REGRSA_OK;

    EVP_PKEY_free(sealing.clear);
    EVP_PKEY_CTX_free(context);
    if (!ok)
        throw std::runtime_error("cannot seal the key");
    sealed_key.assign(sealing.sealed.content,
                      sealing.sealed.content + RR_KEY_BYTES(sealing.sealed.sealed.prime_bytes));
}

rr_status Subject::run(const Runner &runner, bool with_rejection_key)
{
    Bytes bytes = to_big_endian(c);

    work = {};
    rejection_output.assign(RR_REJECTION_KEY_BYTES, 0);
    const rr_status status =
        rr_private(&runner, &work, key(), bytes.data(),
                   with_rejection_key ? rejection_output.data() : nullptr, bytes.data());
    mpz_import(output.get_mpz_t(), bytes.size(), 1, 1, 0, 0, bytes.data());
    return status;
}

mpz_class Subject::encrypt(const mpz_class &message) const
{
    mpz_class result;

    mpz_powm(result.get_mpz_t(), message.get_mpz_t(), e.get_mpz_t(), n.get_mpz_t());
    return result;
}

Bytes Subject::to_big_endian(const mpz_class &value) const
{
    const Bytes bytes = to_little_endian(value, size_of(n));

    return {bytes.rbegin(), bytes.rend()};
}

Bytes Subject::hash_of_d() const
{
    const Bytes bytes = to_big_endian(d);
    Bytes hash(SHA256_DIGEST_LENGTH);

    SHA256(bytes.data(), bytes.size(), hash.data());
    return hash;
}

Bytes Subject::rejection_key() const
{
    const Bytes input = to_big_endian(c);
    Bytes result(RR_REJECTION_KEY_BYTES);

    HMAC(EVP_sha256(), hash_of_d().data(), SHA256_DIGEST_LENGTH, input.data(), input.size(),
         result.data(), nullptr);
    return result;
}

std::vector<Bytes> Subject::secrets() const
{
    std::vector<Bytes> all = {hash_of_d(), {master_key.begin(), master_key.end()}};

    for (const auto &integer : private_integers())
        all.push_back(to_little_endian(integer.second, 0));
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
void Subject::replace_sealed_result(const mpz_class &replacement)
{
    const Bytes difference = to_little_endian(m ^ replacement, result_bytes());

    for (size_t i = 0; i < difference.size(); i++)
        work.sealed_result[i] ^= difference[i];
}

} // namespace checker
