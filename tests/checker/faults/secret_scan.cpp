// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "secret_scan.h"

#include "scanner/patterns.h"

#include <algorithm>
#include <cstring>

namespace checker
{
namespace
{

uint64_t word_at(const void *bytes)
{
    uint64_t word;

    std::memcpy(&word, bytes, sizeof(word));
    return word;
}

template <typename Container> std::string as_text(const Container &bytes)
{
    return {bytes.begin(), bytes.end()};
}

Patterns patterns_of(const Subject &subject, const uint8_t *nonce)
{
    const uint8_t *master_key = subject.master_key.data();
    const int bits = 8 * rr_rsa(subject.key())->prime_bytes;
    std::vector<std::pair<std::string, Number>> integers = {
        {"p", subject.p},
        {"q", subject.q},
        {"d", subject.d},
        {"dp", subject.dp},
        {"dq", subject.dq},
        {"qinv", subject.qinv},
        {"1 / 2^104 mod p", inverse(Number(1) << 104, subject.p)},
        {"1 / 2^104 mod q", inverse(Number(1) << 104, subject.q)},
    };
    const std::pair<std::string, Number> scaled[] = {
        {"1", 1}, {"c", subject.c}, {"m", subject.m}, {"qinv", subject.qinv}};
    Patterns patterns;

    // R in 64-bit and in 52-bit limbs, and its square.
    for (const int shift : {bits, 2 * bits, bits / 512 * 520, bits / 512 * 1040}) {
        for (const auto &[name, value] : scaled) {
            const std::string product = name + " * 2^" + std::to_string(shift);

            integers.emplace_back(product + " mod p", (value << shift) % subject.p);
            integers.emplace_back(product + " mod q", (value << shift) % subject.q);
        }
    }
    for (const auto &[name, value] : integers)
        patterns.add_integer(name, as_text(value.bytes()));
    patterns.add_aes_key("the master key", as_text(subject.master_key));
    patterns.add_aes_key("the operation key",
                         as_text(derive_block(master_key, RR_PURPOSE_OPERATION_KEY, nonce)));
    patterns.add_aes_key(
        "the file key",
        as_text(derive_block(master_key, RR_PURPOSE_FILE_KEY_LOW, subject.key()->salt)) +
            as_text(derive_block(master_key, RR_PURPOSE_FILE_KEY_HIGH, subject.key()->salt)));
    return patterns;
}

} // namespace

SecretScan::SecretScan(const Subject &subject, const uint8_t nonce[RR_PARAMETER_BYTES])
{
    const Patterns patterns = patterns_of(subject, nonce);

    for (const Pattern &pattern : patterns.all()) {
        const uint64_t word = word_at(pattern.bytes.data());

        names.emplace(word, pattern.secret);
        endings.set(word % endings.size());
    }
}

inline const std::string *SecretScan::name_of(uint64_t word) const
{
    const auto entry = word && endings[word % endings.size()] ? names.find(word) : names.end();

    return entry == names.end() ? nullptr : &entry->second;
}

std::string SecretScan::find(Memory memory, std::initializer_list<Memory> clean) const
{
    std::vector<uint64_t> old_words[2], new_words[2]; // by their half of a block

    for (size_t at = 0; at + 8 <= memory.size(); at += 8) {
        const uint64_t word = word_at(&memory[at]);
        const auto has_word = [&](Memory state) {
            return at + 8 <= state.size() && word == word_at(&state[at]);
        };

        if (!word)
            continue;
        if (std::ranges::any_of(clean, has_word)) {
            old_words[at / 8 % 2].push_back(word);
            continue;
        }
        new_words[at / 8 % 2].push_back(word);
        for (size_t start = at ? at - 7 : 0; start < at + 8 && start + 8 <= memory.size();
             start++) {
            if (const std::string *name = name_of(word_at(&memory[start])))
                return *name + " at byte " + std::to_string(start);
        }
    }
    for (const size_t half : {0, 1}) {
        for (const uint64_t word : new_words[half]) {
            for (const uint64_t other : old_words[half]) {
                if (const std::string *name = name_of(word ^ other))
                    return *name + " as the XOR of two blocks";
            }
            old_words[half].push_back(word);
        }
    }
    return "";
}

} // namespace checker
