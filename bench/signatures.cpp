// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "suites.h"

#include <sched.h>

#include <array>
#include <stdexcept>

namespace
{

using Signature = std::array<uint8_t, REGRSA_MAX_KEY_SIZE>;
using Signer = std::function<Signature()>;

constexpr std::array<uint8_t, 32> kDigest = {1, 2, 3};

Signer api_signer(const SealedKey &key)
{
    return [key] {
        Signature signature{};
        require(regrsa_sign_pkcs1(key.get(), signature.data(), signature.size(), kDigest.data(),
                                  kDigest.size(), REGRSA_HASH_SHA256));
        return signature;
    };
}

// The context is set up once, as "openssl speed" does.
Signer evp_signer(const OpenSslKey &key, OSSL_LIB_CTX *library = nullptr)
{
    const std::shared_ptr<EVP_PKEY_CTX> context(
        EVP_PKEY_CTX_new_from_pkey(library, key.get(), nullptr), EVP_PKEY_CTX_free);
    require_openssl(EVP_PKEY_sign_init(context.get()) == 1 &&
                    EVP_PKEY_CTX_set_signature_md(context.get(), EVP_sha256()) == 1);
    return [context] {
        Signature signature{};
        size_t size = signature.size();
        require_openssl(EVP_PKEY_sign(context.get(), signature.data(), &size, kDigest.data(),
                                      kDigest.size()) == 1);
        return signature;
    };
}

// Makes the sides of a comparison, and refuses a signer that disagrees with OpenSSL.
class Sides
{
public:
    explicit Sides(const OpenSslKey &key) : key_(key), expected_(evp_signer(key)()) {}

    [[nodiscard]] Side of(const Signer &signer, int threads = 1) const
    {
        if (signer() != expected_)
            throw std::runtime_error("the signature differs from OpenSSL's");
        return {std::vector<Operation>(threads, signer)};
    }

    [[nodiscard]] Side regrsa(const Backend &backend, int threads) const
    {
        return of(api_signer(backend.load(key_)), threads);
    }

    // Each thread has a copy of the key, so that OpenSSL's blinding takes no shared lock.
    [[nodiscard]] Side openssl(int threads) const
    {
        Side side;
        while (threads--)
            side.threads.emplace_back(evp_signer({EVP_PKEY_dup(key_.get()), EVP_PKEY_free}));
        return side;
    }

private:
    OpenSslKey key_;
    Signature expected_;
};

int usable_cores()
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

} // namespace

void add_signature_benchmarks(Fixture &fixture, unsigned int bits, int pairs)
{
    const auto add = [&](const std::string &suite, const std::string &who, int threads,
                         const std::function<Comparison(const Sides &)> &prepare) {
        add_comparison(suite + "/" + std::to_string(bits) + "/" + who + "/" +
                           std::to_string(threads),
                       pairs, [=, &fixture] { return prepare(Sides(fixture.key(bits))); });
    };
    const auto add_sign = [&](const Backend &backend, int threads) {
        add("sign", backend.name, threads, [&backend, threads](const Sides &sides) {
            return Comparison{sides.regrsa(backend, threads), sides.openssl(threads)};
        });
    };

    for (const Backend &backend : fixture.backends)
        add_sign(backend, 1);
    add("evp", fixture.backends.front().name, 1, [&fixture, bits](const Sides &sides) {
        const OpenSslKey key = fixture.provider_key(bits);
        return Comparison{sides.of(evp_signer(key, fixture.provider_context())),
                          sides.regrsa(fixture.backends.front(), 1)};
    });

    const int cores = usable_cores();
    if (cores == 1)
        return;
    for (const Backend &backend : fixture.backends) {
        add_sign(backend, cores);
        add("scaling", backend.name, cores, [&backend, cores](const Sides &sides) {
            return Comparison{sides.regrsa(backend, cores), sides.regrsa(backend, 1)};
        });
    }
    add("scaling", "OpenSSL", cores, [cores](const Sides &sides) {
        return Comparison{sides.openssl(cores), sides.openssl(1)};
    });
}
