// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A key directory, and the module loaded on it.
#pragma once

#include "support/vault.h"

#include <gtest/gtest.h>
#include <p11-kit/pkcs11.h>

namespace pkcs11_test
{

using support::Bytes;
using Handles = std::vector<CK_OBJECT_HANDLE>;
using Template = std::vector<std::pair<CK_ATTRIBUTE_TYPE, Bytes>>;

template <class T> Bytes bytes_of(const T &value)
{
    const auto *start = reinterpret_cast<const uint8_t *>(&value);
    return {start, start + sizeof(value)};
}

// Points into `pairs`.
std::vector<CK_ATTRIBUTE> attributes_of(Template &pairs);

inline CK_MECHANISM plain(CK_MECHANISM_TYPE type)
{
    return {type, nullptr, 0};
}

template <class Parameters> CK_MECHANISM with(CK_MECHANISM_TYPE type, const Parameters &parameters)
{
    return {type, const_cast<Parameters *>(&parameters), sizeof(parameters)};
}

Template secret_key_template(CK_KEY_TYPE type, const Template &more = {});
Template public_key_template(const support::RsaKey &key, const Template &more = {});

// Of a certificate in PEM.
Bytes subject_of(const Bytes &pem);

// Made once. "web" has 2048 bits and a chain, "bare" has 1025 bits and no certificate, "pss" is
// restricted to SHA-384 and 40 bytes of salt.
struct Specimens {
    Specimens();

    const support::TestVault vault;
    const std::string pin;
    const support::RsaKey web, bare;
    Bytes leaf, issuer; // PEM
};
const Specimens &specimens();

struct Output {
    CK_RV result = CKR_OK;
    Bytes bytes = {};
    bool operator==(const Output &) const = default;
};

// Each test has a directory of its own with those keys, and a session. No PIN is needed.
class Token : public testing::Test
{
protected:
    void SetUp() override;
    void TearDown() override;

    void load();
    // Initialises the module again, so that it sees changed files and settings.
    void restart();
    void require_pin();
    CK_RV log_in(std::string pin = specimens().pin) const;
    CK_SESSION_HANDLE open_session() const;

    Handles find(Template wanted) const;
    // CK_INVALID_HANDLE unless there is exactly one.
    CK_OBJECT_HANDLE find(CK_OBJECT_CLASS kind, const std::string &label) const;
    Output attribute(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type) const;

    // Each asks for the length first.
    Output sign(CK_MECHANISM mechanism, Bytes input, const std::string &label = "web") const;
    Output decrypt(CK_MECHANISM mechanism, Bytes input, const std::string &label = "web") const;
    Output encrypt(CK_MECHANISM mechanism, Bytes input, CK_OBJECT_HANDLE key) const;
    CK_RV verify(CK_MECHANISM mechanism, Bytes input, Bytes signature, CK_OBJECT_HANDLE key) const;
    // Whether "web" gives OpenSSL's raw signature.
    bool signs(CK_SESSION_HANDLE in, CK_OBJECT_HANDLE key) const;
    bool signs() const { return signs(session, find(CKO_PRIVATE_KEY, "web")); }

    support::TempDirectory keys;
    void *library = nullptr;
    CK_FUNCTION_LIST *p11 = nullptr;
    CK_SESSION_HANDLE session = 0;
};

} // namespace pkcs11_test
