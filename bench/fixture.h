// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Throwaway keys, each at hand in OpenSSL and in every backend and engine that this machine has.
#pragma once

#include <regrsa.h>

extern "C" {
#include "core/engine.h"
#include "core/rsa/phases.h"
}

#include <openssl/evp.h>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

using Bytes = std::vector<uint8_t>;
using OpenSslKey = std::shared_ptr<EVP_PKEY>;
using SealedKey = std::shared_ptr<regrsa_key>;

// These throw std::runtime_error.
void require(regrsa_status status);
void require_openssl(bool succeeded);

OpenSslKey generate_key(unsigned int bits);

// Each call is one raw private operation, on the previous one's result.
std::function<void()> private_operation(const SealedKey &key);

// The size class that a key of that many bits fills, or null if it leaves room.
const rr_size_class *full_size_class(const rr_engine &engine, unsigned int bits);

struct Backend {
    std::string name; // an engine's, with "kernel-" before it for the device
    std::shared_ptr<regrsa_config> config;
    std::shared_ptr<regrsa_vault> vault;

    [[nodiscard]] const rr_engine &engine() const;
    [[nodiscard]] Bytes seal(const OpenSslKey &key) const;
    [[nodiscard]] SealedKey load(const OpenSslKey &key) const;
};

class Fixture
{
public:
    Fixture();
    ~Fixture();
    Fixture(const Fixture &) = delete;
    Fixture &operator=(const Fixture &) = delete;

    // The process backend with each engine, fastest first, and then the kernel backend.
    std::vector<Backend> backends;
    // Why each of the others is missing.
    std::map<std::string, std::string> unavailable;

    // Always the same key for a size.
    const OpenSslKey &key(unsigned int bits);

    // That key through the provider, which uses the first backend.
    OpenSslKey provider_key(unsigned int bits);
    [[nodiscard]] OSSL_LIB_CTX *provider_context() const { return provider_context_; }

private:
    void add_process_backends();
    void add_kernel_backend();

    std::filesystem::path directory_;
    std::map<unsigned int, OpenSslKey> keys_;
    OSSL_LIB_CTX *provider_context_ = nullptr;
};
