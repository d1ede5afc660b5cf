// SPDX-License-Identifier: MIT OR GPL-2.0-only
// usage: regrsa_timing SAMPLES BITS [BACKEND]
//
// A timing test in the manner of dudect (Reparaz, Balasch and Verbauwhede, 2017): times calls from
// two classes and asks a t-test whether their means differ. A call is long enough for the clock to
// drift, so calls go in pairs, one of each class in random order, and the test is a paired one.
// Its control plants ever larger leaks; the first that is seen tells how small a leak this run
// could have found. Exits with 1 if the classes differ, or if every planted leak goes unseen.
#include "fixture.h"
#include "paired_test.h"

#include <openssl/core_names.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <random>

namespace
{

constexpr uint64_t kPlantedLeakTicks[] = {2000, 8000, 32000};

struct Experiment {
    std::string name;
    std::function<Bytes(bool group)> make_input;
    std::function<void(bool group, const Bytes &input)> run;
};

struct Call {
    bool group;
    Bytes input;
};

// For each pair of calls, the ticks that one class took more than the other.
std::vector<double> collect(const Experiment &experiment, size_t pairs, std::mt19937_64 &random)
{
    // Inputs are made beforehand, so that making them cannot disturb what is timed.
    std::vector<Call> calls;
    for (size_t pair = 0; pair < pairs; pair++) {
        const bool first = random() & 1;
        for (const bool group : {first, !first})
            calls.push_back({group, experiment.make_input(group)});
    }
    std::vector<double> differences(pairs);
    Bytes input;
    for (size_t i = 0; i < calls.size(); i++) {
        input = calls[i].input;
        const uint64_t start = read_ticks();
        experiment.run(calls[i].group, input);
        const auto ticks = static_cast<double>(read_ticks() - start);
        differences[i / 2] += calls[i].group ? ticks : -ticks;
    }
    return differences;
}

// Big-endian, as long as the modulus.
Bytes number_of(const OpenSslKey &key, const char *name)
{
    Bytes bytes(EVP_PKEY_get_size(key.get()));
    BIGNUM *number = nullptr;
    require_openssl(EVP_PKEY_get_bn_param(key.get(), name, &number) == 1);
    BN_bn2binpad(number, bytes.data(), static_cast<int>(bytes.size()));
    BN_free(number);
    return bytes;
}

class Experiments
{
public:
    Experiments(const Backend &backend, const OpenSslKey &key, std::mt19937_64 &random)
        : keys_{backend.load(key), backend.load(generate_key(EVP_PKEY_get_bits(key.get())))},
          primes_(std::minmax({number_of(key, OSSL_PKEY_PARAM_RSA_FACTOR1),
                               number_of(key, OSSL_PKEY_PARAM_RSA_FACTOR2)})),
          public_key_(EVP_PKEY_CTX_new(key.get(), nullptr), EVP_PKEY_CTX_free), random_(random),
          out_(regrsa_key_size(keys_[0].get()))
    {
        require_openssl(EVP_PKEY_encrypt_init(public_key_.get()) == 1 &&
                        EVP_PKEY_CTX_set_rsa_padding(public_key_.get(), RSA_NO_PADDING) == 1);
    }

    std::vector<Experiment> all()
    {
        return {
            {"input 1 or random", [this](bool fixed) { return fixed ? one() : block(); },
             [this](bool, const Bytes &input) { private_raw(0, input); }},
            {"input 0 or random", [this](bool zero) { return zero ? Bytes(out_.size()) : block(); },
             [this](bool, const Bytes &input) { private_raw(0, input); }},
            // Whoever could tell these apart would find a prime by bisection.
            {"result below or above the primes",
             [this](bool below) { return encrypt(below ? below_primes() : above_primes()); },
             [this](bool, const Bytes &input) { private_raw(0, input); }},
            {"one key or another", [this](bool) { return block(); },
             [this](bool group, const Bytes &input) { private_raw(group, input); }},
            {"PKCS#1 v1.5 padding valid or invalid", pkcs1_input(),
             [this](bool, const Bytes &input) { decrypt_pkcs1(input); }},
            // OAEP's verdict is public. What must stay hidden is the reason (Manger's attack).
            {"invalid OAEP padding, first byte 0 or not",
             [this](bool group) { return encrypt(block(group)); },
             [this](bool, const Bytes &input) { decrypt_bad_oaep(input); }},
        };
    }

    Experiment control(uint64_t ticks)
    {
        return {"control: valid padding takes " + std::to_string(ticks) + " ticks more",
                pkcs1_input(),
                [this, ticks](bool, const Bytes &input) { decrypt_pkcs1_leaking(input, ticks); }};
    }

private:
    static constexpr size_t kMessageBytes = 48;

    std::function<Bytes(bool)> pkcs1_input()
    {
        return [this](bool valid) { return encrypt(pkcs1_block(valid)); };
    }

    // Random, below the modulus, and with no zero byte after the first.
    Bytes block(uint8_t first = 0)
    {
        Bytes bytes(out_.size());
        std::generate(bytes.begin(), bytes.end(), [this] { return 1 + random_() % 255; });
        bytes[0] = first;
        return bytes;
    }

    // Both are close to a prime, as in a bisection: they differ from it only in its lower half.
    Bytes below_primes() { return near(primes_.first, std::less{}); }
    Bytes above_primes() { return near(primes_.second, std::greater{}); }

    template <typename Order> Bytes near(const Bytes &prime, Order is_on_the_right_side)
    {
        Bytes bytes = prime;
        while (!is_on_the_right_side(bytes, prime))
            std::generate_n(bytes.rbegin(), bytes.size() / 4, [this] { return random_(); });
        return bytes;
    }

    Bytes one()
    {
        Bytes bytes(out_.size());
        bytes.back() = 1;
        return bytes;
    }

    Bytes pkcs1_block(bool valid)
    {
        Bytes bytes = block();
        if (valid) {
            bytes[1] = 2;
            bytes[bytes.size() - kMessageBytes - 1] = 0;
        }
        return bytes;
    }

    Bytes encrypt(const Bytes &clear)
    {
        Bytes ciphertext(clear.size());
        size_t size = ciphertext.size();
        require_openssl(
            EVP_PKEY_encrypt(public_key_.get(), ciphertext.data(), &size, clear.data(), size) == 1);
        return ciphertext;
    }

    void private_raw(size_t key, const Bytes &input)
    {
        require(regrsa_private_raw(keys_[key].get(), out_.data(), out_.size(), input.data(),
                                   input.size()));
    }

    void decrypt_pkcs1(const Bytes &input)
    {
        require(regrsa_decrypt_pkcs1(keys_[0].get(), out_.data(), out_.size(), &out_size_,
                                     input.data(), input.size(), 0));
    }

    void decrypt_bad_oaep(const Bytes &input)
    {
        if (regrsa_decrypt_oaep(keys_[0].get(), out_.data(), out_.size(), &out_size_, input.data(),
                                input.size(), REGRSA_HASH_SHA256, REGRSA_HASH_SHA256, nullptr,
                                0) != REGRSA_ERR_DECRYPT)
            throw std::runtime_error("OAEP did not refuse random padding");
    }

    void decrypt_pkcs1_leaking(const Bytes &input, uint64_t ticks)
    {
        decrypt_pkcs1(input);
        const uint64_t end = read_ticks() + ticks;
        while (out_size_ == kMessageBytes && read_ticks() < end)
            continue;
    }

    SealedKey keys_[2];
    std::pair<Bytes, Bytes> primes_; // of the first key, the smaller first
    std::shared_ptr<EVP_PKEY_CTX> public_key_;
    std::mt19937_64 &random_;
    Bytes out_;
    size_t out_size_ = 0;
};

} // namespace

int main(int argc, char **argv)
try {
    if (argc < 3 || argc > 4 || std::stoi(argv[1]) < 100)
        throw std::runtime_error(
            "usage: regrsa_timing SAMPLES BITS [BACKEND], with at least 100 samples");
    const int count = std::stoi(argv[1]);
    const int bits = std::stoi(argv[2]);
    Fixture fixture;
    if (argc == 4)
        std::erase_if(fixture.backends,
                      [&](const Backend &other) { return other.name != argv[3]; });
    if (fixture.backends.empty())
        throw std::runtime_error(std::string("this machine has no backend named ") + argv[3]);
    const OpenSslKey &key = fixture.key(bits);
    std::mt19937_64 random(1);

    printf("RSA-%d, %d pairs of calls each. A leak is |t| above %g.\n\n", bits, count, kThreshold);
    printf("| Backend | Classes | Largest t | Verdict |\n|---|---|--:|---|\n");
    bool as_expected = true;
    for (const Backend &backend : fixture.backends) {
        Experiments experiments(backend, key, random);
        const auto leaks = [&](const Experiment &experiment, const char *if_so,
                               const char *if_not) {
            const double t = largest_t(collect(experiment, count, random));
            printf("| %s | %s | %.1f | %s |\n", backend.name.c_str(), experiment.name.c_str(), t,
                   t > kThreshold ? if_so : if_not);
            fflush(stdout);
            return t > kThreshold;
        };
        for (const Experiment &experiment : experiments.all())
            as_expected &= !leaks(experiment, "LEAK", "no leak seen");
        as_expected &= std::ranges::any_of(kPlantedLeakTicks, [&](uint64_t ticks) {
            return leaks(experiments.control(ticks), "seen", "missed: too small for this run");
        });
    }
    for (const auto &[name, reason] : fixture.unavailable)
        printf("| %s | | | skipped: %s |\n", name.c_str(), reason.c_str());
    return as_expected ? 0 : 1;
} catch (const std::exception &error) {
    fprintf(stderr, "regrsa_timing: %s\n", error.what());
    return 2;
}
