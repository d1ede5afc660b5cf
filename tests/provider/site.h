// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A vault, and library contexts that load the provider. The default context never loads it, so
// keys made there show what OpenSSL does by itself.
#pragma once

#include "support/vault.h"

#include <gtest/gtest.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

#include <memory>
#include <string>
#include <vector>

namespace provider_test
{

using support::Bytes;

template <auto release> struct Releaser {
    template <class T> void operator()(T *object) const { release(object); }
};
template <class T, auto release> using Owned = std::unique_ptr<T, Releaser<release>>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Operation = Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free>;
using Hashing = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;
using Bio = Owned<BIO, BIO_free>;

// As "openssl pkeyutl" takes them after -pkeyopt: "name:value".
using Options = std::vector<std::string>;

// An ordinary key in the default context, and its sealed file.
struct Specimen {
    Key ordinary;
    std::string sealed;
};

struct Site {
    std::string path(const std::string &name) const { return vault.directory.path(name); }
    std::string passphrase() const;
    std::string write(const std::string &name, const std::string &content) const;
    Specimen make(const char *type, const Options &options) const;

    // Lines for the provider's section.
    std::string vault_setting() const;
    std::string all_settings() const;

    const support::TestVault vault;
};

// Made once: a site, and two 2048-bit keys of its vault.
const Site &site();
const Specimen &specimen();
const Specimen &other_specimen();

// A library context, configured by a file that lists "default" and then the provider.
class Application
{
public:
    explicit Application(const std::string &settings = site().all_settings());

    OSSL_LIB_CTX *libctx() const { return libctx_.get(); }

    // Each gives null on failure. `answer` is the passphrase to give if asked, and may be null.
    Key read_pem(const std::string &text, const char *answer = nullptr);
    Key read_store(const std::string &text, const char *answer = nullptr);

    // Null if the operation does not begin, or refuses an option.
    Operation begin(const Key &key, int (*init)(EVP_PKEY_CTX *), const Options &options = {}) const;

    int times_asked = 0;

private:
    Owned<OSSL_LIB_CTX, OSSL_LIB_CTX_free> libctx_;
};

// An application that has loaded specimen().
class WithKey : public testing::Test
{
protected:
    void SetUp() override;

    Application app;
    Key key;
    const Key &ordinary = specimen().ordinary;
};

// The same as Application::begin, in the default context.
Operation begin_ordinary(const Key &key, int (*init)(EVP_PKEY_CTX *), const Options &options = {});

struct Output {
    bool ok = false;
    Bytes bytes;
    bool operator==(const Output &) const = default;
};

// Runs EVP_PKEY_sign or a function of its shape, asking for the length first. Takes a null context.
Output run(decltype(EVP_PKEY_sign) function, const Operation &operation, const Bytes &input);
bool verifies(const Operation &operation, const Bytes &signature, const Bytes &digest);

// Signs a SHA-256 digest with `key`, and has `ordinary` verify it.
bool signs_for(const Application &app, const Key &key, const Key &ordinary);

std::string to_pem(const Key &key, const char *encrypt_with = nullptr);
Bytes public_der(const Key &key);
std::string provider_of(const Key &key);

// Empties OpenSSL's error queue, and checks that it held `text`.
testing::AssertionResult error_says(const std::string &text);

} // namespace provider_test
