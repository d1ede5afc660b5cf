// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Settings, passphrases, and the vault file.
#include "calls.h"
#include "support/engine_test.h"

extern "C" {
#include "lib/vault/vault_file.h"
}

#include <filesystem>
#include <set>

using namespace support;

namespace
{

class VaultFile : public testing::Test
{
protected:
    void set_passphrase(const char *text, regrsa_passphrase_role role = REGRSA_PASSPHRASE_VAULT)
    {
        check(regrsa_config_set_passphrase(config, role, text, text ? strlen(text) : 0));
    }

    regrsa_status open_with_file(const std::string &content) const
    {
        write_file(vault.passphrase_file, to_bytes(content));
        return try_open(vault.config);
    }

    rr_vault_format1 stored() const
    {
        const Bytes content = dearmour(read_file(regrsa_config_get(config, REGRSA_SETTING_VAULT)));
        rr_vault_format1 file{};

        EXPECT_EQ(content.size(), sizeof(file));
        memcpy(&file, content.data(), std::min(content.size(), sizeof(file)));
        return file;
    }

    void store(const rr_vault_format1 &file) const
    {
        const auto *bytes = reinterpret_cast<const uint8_t *>(&file);

        write_file(vault.path, armour({bytes, bytes + sizeof(file)}, REGRSA_VAULT_LABEL));
    }

    const TestVault vault;
    regrsa_config *const config = vault.config.get();
    const std::string passphrase = "a test's passphrase";
};

TEST_F(VaultFile, IsPrivateAndNeverReplaced)
{
    using std::filesystem::perms;
    const Bytes before = read_file(vault.path);

    EXPECT_EQ(std::filesystem::status(vault.path).permissions(),
              perms::owner_read | perms::owner_write);
    EXPECT_EQ(regrsa_vault_create(config, 1), REGRSA_ERR_EXISTS);
    EXPECT_EQ(read_file(vault.path), before);
}

TEST_F(VaultFile, CreationMakesItsDirectoryAndUsesTheDefaultCost)
{
    const rr_vault_format1 other = stored();

    check(regrsa_config_set(config, REGRSA_SETTING_VAULT, vault.directory.path("a/vault").c_str()));
    EXPECT_EQ(try_open(vault.config), REGRSA_ERR_NOT_FOUND);
    EXPECT_NE(std::string(regrsa_error_hint()).find("regrsa init"), std::string::npos);
    EXPECT_EQ(regrsa_vault_create(config, REGRSA_MAX_KDF_MIB + 1), REGRSA_ERR_LIMIT);
    set_passphrase("");
    EXPECT_EQ(regrsa_vault_create(config, 1), REGRSA_ERR_NO_PASSPHRASE);
    set_passphrase(nullptr);
    check(regrsa_vault_create(config, 0));
    EXPECT_EQ(stored().kdf_kib, REGRSA_DEFAULT_KDF_MIB * 1024U);
    EXPECT_NE(memcmp(stored().vault_id, other.vault_id, RR_VAULT_ID_BYTES), 0);
    EXPECT_NE(memcmp(stored().check_value, other.check_value, RR_BLOCK_BYTES), 0);
}

TEST_F(VaultFile, PassphraseFileLosesOneLineEnding)
{
    for (const char *ending : {"", "\n", "\r\n"})
        EXPECT_EQ(open_with_file(passphrase + ending), REGRSA_OK);
    EXPECT_EQ(open_with_file("\xef\xbb\xbf" + passphrase + "\r\n"), REGRSA_OK);
    for (const char *ending : {"\n\n", "\r", " \n"})
        EXPECT_EQ(open_with_file(passphrase + ending), REGRSA_ERR_PASSPHRASE);
    EXPECT_TRUE(detail_has("wrong passphrase"));

    const std::string longest(REGRSA_MAX_PASSPHRASE_SIZE, 'x');
    EXPECT_EQ(open_with_file(longest + "\r\n"), REGRSA_ERR_PASSPHRASE);
    EXPECT_EQ(open_with_file(longest + "x"), REGRSA_ERR_LIMIT);
    EXPECT_EQ(open_with_file(longest + "\r\nx"), REGRSA_ERR_LIMIT);
}

TEST_F(VaultFile, BytesComeBeforeTheFileAndTheFileBeforeTheCallback)
{
    static int calls;
    const auto ask = [](void *text, char *buffer, size_t, size_t *length,
                        regrsa_passphrase_role role, int is_new) {
        calls++;
        EXPECT_TRUE(role == REGRSA_PASSPHRASE_VAULT && !is_new);
        if (!text)
            return REGRSA_ERR_CANCELLED;
        *length = static_cast<std::string *>(text)->copy(buffer, std::string::npos);
        return REGRSA_OK;
    };
    std::string typed = passphrase;

    check(regrsa_config_set_passphrase_callback(config, ask, &typed));
    EXPECT_EQ(open_with_file("wrong"), REGRSA_ERR_PASSPHRASE);
    set_passphrase(passphrase.c_str());
    EXPECT_EQ(try_open(vault.config), REGRSA_OK);
    EXPECT_EQ(calls, 0);

    set_passphrase(nullptr);
    unsetenv("REGRSA_PASSPHRASE_FILE");
    check(regrsa_config_set_passphrase_file(config, REGRSA_PASSPHRASE_VAULT, nullptr));
    EXPECT_EQ(try_open(vault.config), REGRSA_OK);
    EXPECT_EQ(calls, 1);
    check(regrsa_config_set_passphrase_callback(config, ask, nullptr));
    EXPECT_EQ(try_open(vault.config), REGRSA_ERR_CANCELLED);
    check(regrsa_config_set_passphrase_callback(config, nullptr, nullptr));
    EXPECT_EQ(try_open(vault.config), REGRSA_ERR_NO_PASSPHRASE);
}

TEST_F(VaultFile, KdfSettingsPastTheLimitsAreRefusedBeforeAnyWork)
{
    const rr_vault_format1 good = stored();
    const std::pair<uint32_t rr_vault_format1::*, uint32_t> excesses[] = {
        {&rr_vault_format1::kdf_kib, REGRSA_MAX_KDF_MIB * 1024 + 1},
        {&rr_vault_format1::kdf_kib, UINT32_MAX},
        {&rr_vault_format1::kdf_kib, 1023},
        {&rr_vault_format1::kdf_passes, 17},
        {&rr_vault_format1::kdf_passes, 0},
        {&rr_vault_format1::kdf_lanes, 17},
        {&rr_vault_format1::kdf_lanes, 0},
    };

    // The KDF cannot start without its passphrase, so any other status would be NOT_FOUND.
    std::filesystem::remove(vault.passphrase_file);
    EXPECT_EQ(try_open(vault.config), REGRSA_ERR_NOT_FOUND);
    for (const auto &[field, value] : excesses) {
        rr_vault_format1 file = good;

        file.*field = value;
        store(file);
        EXPECT_EQ(try_open(vault.config), REGRSA_ERR_LIMIT);
        EXPECT_TRUE(detail_has("limits are"));
    }
}

TEST_F(VaultFile, DamageIsNotMistakenForAWrongPassphrase)
{
    const Bytes text = read_file(vault.path);
    rr_vault_format1 file = stored();

    file.wrapped_key[0] ^= 1;
    store(file);
    EXPECT_EQ(try_open(vault.config), REGRSA_ERR_FORMAT);
    EXPECT_TRUE(detail_has("altered"));
    file.version = RR_VAULT_VERSION + 1;
    store(file);
    EXPECT_EQ(try_open(vault.config), REGRSA_ERR_UNSUPPORTED);
    write_file(vault.path, {text.begin(), text.begin() + 100});
    EXPECT_EQ(try_open(vault.config), REGRSA_ERR_FORMAT);
    EXPECT_TRUE(detail_has("truncated"));
    check(regrsa_config_set(config, REGRSA_SETTING_VAULT, "/dev/zero"));
    EXPECT_EQ(try_open(vault.config), REGRSA_ERR_LIMIT);
}

TEST_F(VaultFile, InfoDescribesTheBackendAndHasRoomToGrow)
{
    struct {
        regrsa_info info;
        uint64_t later_field;
    } grown{{}, 1};
    regrsa_info &info = grown.info;
    uint8_t id[REGRSA_VAULT_ID_SIZE];

    check(regrsa_vault_info(vault.opened.get(), &info, sizeof(grown)));
    check(regrsa_vault_read_id(config, id));
    EXPECT_EQ(grown.later_field, 0U);
    EXPECT_EQ(info.backend, REGRSA_BACKEND_PROCESS);
    EXPECT_EQ(info.lock_reason, REGRSA_UNLOCKED);
    EXPECT_EQ(memcmp(info.vault_id, id, sizeof(id)), 0);
    EXPECT_EQ(regrsa_engine_check(info.engine), REGRSA_OK);

    const uint32_t protections = info.flags ^ REGRSA_INFO_VAULT_ID;
    check(regrsa_backend_info(config, &info, sizeof(info)));
    EXPECT_EQ(info.lock_reason, REGRSA_LOCKED_AT_START);
    EXPECT_EQ(info.flags, protections);
}

TEST_F(VaultFile, InfoStaysWithinAShorterStructure)
{
    const size_t shortest = offsetof(regrsa_info, faults);
    regrsa_info info{};

    info.faults = 7;
    check(regrsa_backend_info(config, &info, shortest));
    EXPECT_EQ(info.backend, REGRSA_BACKEND_PROCESS);
    EXPECT_EQ(info.faults, 7U);
    EXPECT_EQ(regrsa_backend_info(config, &info, shortest - 1), REGRSA_ERR_BUFFER);
}

TEST_F(VaultFile, EngineThatTheCpuLacksIsRefused)
{
    for (const std::string &engine : engine_names()) {
        if (regrsa_engine_check(engine.c_str()) == REGRSA_OK)
            continue;
        check(regrsa_config_set(config, REGRSA_SETTING_ENGINE, engine.c_str()));
        EXPECT_EQ(try_open(vault.config), REGRSA_ERR_CPU);
        EXPECT_TRUE(detail_has("this CPU lacks"));
        return;
    }
    GTEST_SKIP() << "this CPU runs every engine";
}

TEST_F(VaultFile, KernelBackendNeverFallsBack)
{
    if (std::filesystem::exists(REGRSA_DEVICE))
        GTEST_SKIP() << "this machine has the device";
    check(regrsa_config_set(config, REGRSA_SETTING_BACKEND, "kernel"));
    EXPECT_EQ(try_open(vault.config), REGRSA_ERR_NO_DEVICE);
    check(regrsa_config_set(config, REGRSA_SETTING_BACKEND, "auto"));
    EXPECT_EQ(try_open(vault.config), REGRSA_OK);
}

TEST_F(VaultFile, SettingsOverrideTheEnvironmentWhichOverridesTheDefaults)
{
    setenv("REGRSA_VAULT", "", 1);
    EXPECT_STREQ(regrsa_config_get(nullptr, REGRSA_SETTING_VAULT), REGRSA_DEFAULT_VAULT);
    setenv("REGRSA_VAULT", "elsewhere", 1);
    EXPECT_STREQ(regrsa_config_get(nullptr, REGRSA_SETTING_VAULT), "elsewhere");
    EXPECT_EQ(regrsa_config_get(config, REGRSA_SETTING_VAULT), vault.path);
    unsetenv("REGRSA_VAULT");

    setenv("REGRSA_ENGINE", "steam", 1);
    EXPECT_EQ(try_open(vault.config), REGRSA_OK);
    check(regrsa_config_set(config, REGRSA_SETTING_ENGINE, nullptr));
    EXPECT_EQ(try_open(vault.config), REGRSA_ERR_ARGUMENT);
    EXPECT_TRUE(detail_has("steam"));
    unsetenv("REGRSA_ENGINE");

    EXPECT_EQ(regrsa_config_set(config, REGRSA_SETTING_BACKEND, "cloud"), REGRSA_ERR_ARGUMENT);
    EXPECT_EQ(regrsa_config_set(config, REGRSA_SETTING_VAULT, ""), REGRSA_ERR_ARGUMENT);
    EXPECT_EQ(regrsa_config_set(config, regrsa_setting{}, "x"), REGRSA_ERR_ARGUMENT);
}

TEST_F(VaultFile, DetailQuotesAnyPathAsPlainText)
{
    const std::string path = vault.directory.path("é\n\x1b[2J\xc2\x9b\xff%s");

    check(regrsa_config_set(config, REGRSA_SETTING_VAULT, path.c_str()));
    EXPECT_EQ(try_open(vault.config), REGRSA_ERR_NOT_FOUND);
    EXPECT_TRUE(detail_has(R"(/é\x0a\x1b[2J\xc2\x9b\xff%s": No such file)"))
        << regrsa_error_detail();
}

TEST(Names, EveryStatusAndHashHasItsOwn)
{
    std::set<std::string> messages;

    for (int status = REGRSA_OK; status <= REGRSA_ERR_CANCELLED + 1; status++)
        EXPECT_TRUE(
            messages.insert(regrsa_status_message(static_cast<regrsa_status>(status))).second);
    for (const regrsa_hash hash : plain_hashes()) {
        EVP_MD *theirs = EVP_MD_fetch(nullptr, regrsa_hash_name(hash), nullptr);

        EXPECT_EQ(hash_named(EVP_MD_get0_name(theirs)), hash);
        EXPECT_EQ(regrsa_hash_size(hash), static_cast<size_t>(EVP_MD_get_size(theirs)));
        EVP_MD_free(theirs);
    }
    EXPECT_THROW(hash_named("md5"), std::runtime_error);
}

} // namespace
