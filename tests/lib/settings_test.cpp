// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Where settings come from, and text for messages.
#include "calls.h"

#include <gtest/gtest.h>

using namespace support;

namespace
{

class Settings : public testing::Test
{
protected:
    Settings()
    {
        for (size_t i = 0; regrsa_setting_at(i); i++)
            unsetenv(regrsa_setting_at(i)->variable);
    }

    ~Settings() override { unsetenv("REGRSA_CONF"); }

    // A process reads each file once, so each text gets a new one.
    regrsa_status use_file(const std::string &text)
    {
        regrsa_backend backend{};

        path = directory.path(std::to_string(directory.names().size()));
        write_file(path, to_bytes(text));
        setenv("REGRSA_CONF", path.c_str(), 1);
        return regrsa_config_backend(nullptr, &backend);
    }

    const TempDirectory directory;
    std::string path;
};

TEST_F(Settings, EachSourceOverridesThoseBelowIt)
{
    size_t index = 0;

    for (const regrsa_setting_info *setting; (setting = regrsa_setting_at(index)); index++) {
        const Config config = new_config("vault", "passphrase");
        const std::string value = setting->is_path ? "/from" : setting->fallback;
        const auto expect = [&](regrsa_source source, const char *expected) {
            EXPECT_EQ(regrsa_config_source(config.get(), setting->id), source) << setting->name;
            EXPECT_STREQ(regrsa_config_get(config.get(), setting->id), expected);
        };
        const auto from = [&](const char *name) { return setting->is_path ? value + name : value; };

        check(regrsa_config_set(config.get(), setting->id, nullptr));
        check(use_file(""));
        expect(REGRSA_SOURCE_DEFAULT, setting->fallback);
        check(use_file(setting->name + (" = " + from("/file"))));
        expect(REGRSA_SOURCE_FILE, from("/file").c_str());
        setenv(setting->variable, from("/environment").c_str(), 1);
        expect(REGRSA_SOURCE_ENVIRONMENT, from("/environment").c_str());
        check(regrsa_config_set(config.get(), setting->id, from("/caller").c_str()));
        expect(REGRSA_SOURCE_CALLER, from("/caller").c_str());
        unsetenv(setting->variable);
        EXPECT_LE(strlen(setting->help), 50U);
    }
    EXPECT_EQ(index, 10U);
}

TEST_F(Settings, TheFileAsPeopleSaveIt)
{
    for (const char *text : {
             "socket=/a b/é\nkeys=/k",
             "\xef\xbb\xbfsocket = /a b/é\r\nkeys = /k\r\n",
             "socket = /a b/é\rkeys = /k\r",
             "# a comment\n\n\t socket\t=  \"/a b/é\"  # another\n  keys = /k  \nvault =\n",
         }) {
        ASSERT_EQ(use_file(text), REGRSA_OK) << text;
        EXPECT_STREQ(regrsa_config_get(nullptr, REGRSA_SETTING_SOCKET), "/a b/é");
        EXPECT_STREQ(regrsa_config_get(nullptr, REGRSA_SETTING_KEYS), "/k");
        EXPECT_STREQ(regrsa_config_get(nullptr, REGRSA_SETTING_VAULT), REGRSA_DEFAULT_VAULT);
    }
}

TEST_F(Settings, AValueIsTakenAsWritten)
{
    const std::pair<const char *, const char *> cases[] = {
        {"keys = /home/o'brien/keys", "/home/o'brien/keys"},
        {"# from D:\\regrsa\\\nkeys = /k", "/k"},
        {"keys = /a=b c\t# comment", "/a=b c"},
        {"keys = \"/a#$b' \"", "/a#$b' "},
        {"keys = '/a\"b'", "/a\"b"},
        {R"(keys = "/a\\b\"c")", R"(/a\b"c)"},
    };

    for (const auto &[text, value] : cases) {
        ASSERT_EQ(use_file(text), REGRSA_OK) << regrsa_error_detail();
        EXPECT_STREQ(regrsa_config_get(nullptr, REGRSA_SETTING_KEYS), value);
    }
}

TEST_F(Settings, ABadFileStopsEveryCallAndIsNamed)
{
    using namespace std::string_literals;
    const std::pair<std::string, std::string> cases[] = {
        {"keys = /k\nbackend kernel\n", "line 2"},
        {"bakend = kernel", "unknown setting \"bakend\""},
        {"backend = cloud", "unknown backend"},
        {"memfd-secret = yes", "auto or required"},
        {"vault = vault", "absolute path"},
        {"[regrsa]\nbackend = kernel", "section"},
        {"# a\r\n\r\nkeys = /k\rbackend = cloud", "line 4: unknown backend"},
        {"backend = agent\n\nbackend = process", "line 3: backend is already set on line 1"},
        {"keys = /k\\\nbackend = agent", "line 1: the value has a \\"},
        {"keys = $HOME/keys", "the value has a $"},
        {"keys = /a#b", "the value has a #"},
        {"keys = /a/\"b c\"", "the value has a \""},
        {"keys = \"/a", "not closed"},
        {"keys = \"/a\\", "backslash"},
        {"keys = \"/a\\n\"", "backslash"},
        {"keys = \"/a\" b", "after the closing quote"},
        {".include /etc/other", "line 1: not a setting"},
        {"\xff\xfek\0e\0y\0s\0"s, "UTF-16"},
    };
    uint8_t id[REGRSA_VAULT_ID_SIZE];

    for (const auto &[text, cause] : cases) {
        const regrsa_status status = use_file(text);

        EXPECT_NE(status, REGRSA_OK) << text;
        EXPECT_TRUE(detail_has(cause) && detail_has(path)) << regrsa_error_detail();
        EXPECT_EQ(try_open(nullptr), status);
        EXPECT_EQ(regrsa_vault_read_id(nullptr, id), status);
        EXPECT_EQ(regrsa_vault_create(nullptr, 1), status);
        EXPECT_EQ(regrsa_lock(nullptr), status);
    }
    setenv("REGRSA_CONF", directory.path("absent").c_str(), 1);
    EXPECT_EQ(try_open(nullptr), REGRSA_ERR_NOT_FOUND);
    EXPECT_TRUE(detail_has("the settings file"));
}

TEST_F(Settings, TheFileIsNotNeededOnceItHasBeenRead)
{
    check(use_file("keys = /k"));
    unlink(path.c_str());
    EXPECT_STREQ(regrsa_config_get(nullptr, REGRSA_SETTING_KEYS), "/k");
}

std::string cleaned(const std::string &text, size_t capacity = 999)
{
    std::string out(capacity + 1, '!');

    EXPECT_EQ(regrsa_clean_text(out.data(), capacity, text.c_str()),
              regrsa_clean_text(nullptr, 0, text.c_str()));
    EXPECT_EQ(out.back(), '!');
    return out.c_str(); // NOLINT(readability-redundant-string-cstr): up to the terminator
}

TEST(Text, WhatCouldMisleadIsEscaped)
{
    // NOLINTBEGIN(misc-misleading-bidirectional)
    const std::pair<const char *, const char *> cases[] = {
        {"café 鍵 🔑 \\ %s שלום", "café 鍵 🔑 \\ %s שלום"},
        {"a\n\r\t\x1b\x7f", R"(a\x0a\x0d\x09\x1b\x7f)"},
        {"\u0085\u009b", R"(\xc2\x85\xc2\x9b)"},
        {"\u202e\u2066", R"(\xe2\x80\xae\xe2\x81\xa6)"},
        {"\u200f\u061c\u2028", R"(\xe2\x80\x8f\xd8\x9c\xe2\x80\xa8)"},
        {"\xc0\x8a|\xed\xa0\x80|\xf4\x90\x80\x80|\xe9|\xe2\x80",
         R"(\xc0\x8a|\xed\xa0\x80|\xf4\x90\x80\x80|\xe9|\xe2\x80)"},
    };
    // NOLINTEND(misc-misleading-bidirectional)

    for (const auto &[text, expected] : cases) {
        EXPECT_EQ(cleaned(text), expected);
        EXPECT_EQ(cleaned(expected), expected);
    }
}

TEST(Text, AShortBufferEndsBetweenCharacters)
{
    EXPECT_EQ(cleaned("aé\nb", 1), "");
    EXPECT_EQ(cleaned("aé\nb", 3), "a");
    EXPECT_EQ(cleaned("aé\nb", 7), "aé");
    EXPECT_EQ(cleaned("aé\nb", 9), "aé\\x0ab");
}

} // namespace
