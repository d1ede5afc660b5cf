// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The API's operations as functions of byte strings, and OpenSSL's side of each scheme.
#pragma once

#include "support/vault.h"

#include <functional>

// What a call gave. Making one checks that a failed call left its outputs alone.
struct Result {
    regrsa_status status;
    support::Bytes bytes;

    Result(regrsa_status failure) : status(failure) {}
    Result(support::Bytes output) : status(REGRSA_OK), bytes(std::move(output)) {}
    bool operator==(const Result &) const = default;
};

std::ostream &operator<<(std::ostream &out, const Result &result);

using Call = std::function<regrsa_status(uint8_t *out, size_t capacity, size_t *size)>;

// Unless the call sets a size, the output is taken to fill `capacity`.
Result result_of(const Call &call, size_t capacity = REGRSA_MAX_ENCODED_SIZE);

// Whether the latest failure's detail has these words.
bool detail_has(const std::string &words);

Result raw(const support::Key &key, const support::Bytes &input);
Result sign_pkcs1(const support::Key &key, const support::Bytes &digest, regrsa_hash hash);
Result sign_pss(const support::Key &key, const support::Bytes &digest, regrsa_hash hash,
                regrsa_hash mgf1, int salt);
Result decrypt_oaep(const support::Key &key, const support::Bytes &input, regrsa_hash hash,
                    regrsa_hash mgf1, const support::Bytes &label = {});
Result decrypt_pkcs1(const support::Key &key, const support::Bytes &input, unsigned int flags = 0);
Result export_key(const support::Config &config, const support::Bytes &sealed, unsigned int flags);

regrsa_status try_open(const support::Config &config);
regrsa_status try_load(const support::Vault &vault, const support::Bytes &sealed);

regrsa_hash hash_named(const std::string &name);
std::vector<regrsa_hash> plain_hashes();
support::Bytes digest_of(const support::Bytes &message, regrsa_hash hash);

// As "openssl pkeyutl -pkeyopt" takes them; applied in order.
using Options = std::vector<std::pair<std::string, std::string>>;

support::Bytes openssl_sign(const support::RsaKey &key, const support::Bytes &input,
                            const Options &options);
support::Bytes openssl_encrypt(const support::RsaKey &key, const support::Bytes &input,
                               const Options &options = {});
bool openssl_verifies_pss(const support::RsaKey &key, const support::Bytes &digest,
                          const Result &signature, regrsa_hash hash, regrsa_hash mgf1, size_t salt);

// The same integers as an RSA-PSS key, restricted unless `hash` is null.
support::RsaKey as_pss_key(support::RsaKey key, const char *hash = nullptr,
                           const char *mgf1 = nullptr, int min_salt = 0);

// Runs `body` in a forked child, and returns the wait status: 0 if it returned true.
int in_child(const std::function<bool()> &body);
