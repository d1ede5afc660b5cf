// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reads the format that test-vectors/README.md describes.
#pragma once

#include "support/rsa_key.h"

#include <map>

// Fields as text. A null is left out, and those of "pss" are named "pss.hash" and so on.
using VectorCase = std::map<std::string, std::string>;

struct VectorKey {
    std::string name;
    support::Bytes pem;
    std::vector<VectorCase> cases;
};

std::vector<VectorKey> read_vectors(const std::string &path);

std::vector<VectorKey> own_vectors();

// One of the project's own keys, which spares a test the search for primes.
support::RsaKey known_key(const std::string &name);

// Under emulation, REGRSA_TEST_SAMPLE=N keeps every Nth key, and every Nth of its cases.
template <typename Item> std::vector<Item> sampled(const std::vector<Item> &items, size_t phase = 0)
{
    const size_t stride = std::stoul(support::environment("REGRSA_TEST_SAMPLE", "1"));
    std::vector<Item> kept;

    for (size_t i = phase % std::min(stride, items.size()); i < items.size(); i += stride)
        kept.push_back(items[i]);
    return kept;
}
