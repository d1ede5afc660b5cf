// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Every single-bit change to a sealed key or a vault is refused.
#include "calls.h"
#include "support/engine_test.h"

extern "C" {
#include "lib/vault/vault_file.h"
}

using namespace support;

namespace
{

// `accepts` must hold for the original, and for no change to the bits that `matters` selects.
void flip_every_bit(Bytes bytes, const std::function<bool(const Bytes &)> &accepts,
                    const std::function<bool(size_t bit)> &matters = nullptr)
{
    size_t refused = 0;

    ASSERT_TRUE(accepts(bytes)) << regrsa_error_detail();
    for (size_t bit = 0; bit < 8 * bytes.size(); bit++) {
        if (matters && !matters(bit))
            continue;
        bytes[bit / 8] ^= 1 << bit % 8;
        ASSERT_FALSE(accepts(bytes)) << "byte " << bit / 8 << ", bit " << bit % 8;
        bytes[bit / 8] ^= 1 << bit % 8;
        refused++;
    }
    printf("%zu changes refused\n", refused);
}

// A change of one kind of white space to another changes nothing.
void flip_every_bit_of_text(const Bytes &text, const std::function<bool(const Bytes &)> &accepts)
{
    flip_every_bit(text, accepts, [&](size_t bit) { return !isspace(text[bit / 8]); });
}

using SealedKeyBits = EngineTest;
FOR_EVERY_ENGINE(SealedKeyBits);

TEST_P(SealedKeyBits, EveryChangeFailsToLoad)
{
    const Config config = new_config(FIXTURES "/vault", FIXTURES "/passphrase");

    check(regrsa_config_set(config.get(), REGRSA_SETTING_ENGINE, GetParam().c_str()));
    const Vault opened = open_vault(config);
    const auto loads = [&](const Bytes &file) { return try_load(opened, file) == REGRSA_OK; };

    for (const std::string name : {"rsa2048", "rsa3072", "rsa4096", "pss"})
        flip_every_bit(dearmour(read_file(FIXTURES "/" + name + ".sealed")), loads);
    flip_every_bit_of_text(read_file(FIXTURES "/rsa2048.sealed"), loads);
}

class VaultBits : public testing::Test
{
protected:
    bool opens(const Bytes &file) const
    {
        write_file(vault.path, file);
        return try_open(vault.config) == REGRSA_OK;
    }

    const TestVault vault;
    const Bytes text = read_file(vault.path);
};

TEST_F(VaultBits, EveryChangeFailsToOpen)
{
    flip_every_bit(dearmour(text), [&](const Bytes &content) {
        return opens(armour(content, REGRSA_VAULT_LABEL));
    });
    flip_every_bit_of_text(text, [&](const Bytes &changed) { return opens(changed); });
}

// Anyone can recompute the checksum, so the tag must refuse the same changes.
TEST_F(VaultBits, EveryChangeFailsToOpenWithAMatchingChecksum)
{
    const size_t first_kdf_kib_bit = 8 * offsetof(rr_vault_format1, kdf_kib);
    const auto is_affordable = [&](size_t bit) {
        const size_t power = bit - first_kdf_kib_bit;

        return power < count(15, 20) || power >= 22; // the rest ask for up to 2 GiB
    };
    const auto opens_with_checksum = [&](Bytes content) {
        const Bytes sum = digest_of(content, REGRSA_HASH_SHA256);

        content.insert(content.end(), sum.begin(),
                       sum.begin() + sizeof(rr_vault_format1::checksum));
        return opens(armour(content, REGRSA_VAULT_LABEL));
    };
    Bytes covered = dearmour(text);

    covered.resize(offsetof(rr_vault_format1, checksum));
    flip_every_bit(covered, opens_with_checksum, is_affordable);
}

} // namespace
