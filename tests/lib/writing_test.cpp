// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Files are written whole or not at all, and a change of passphrase never loses the vault.
#include "calls.h"
#include "system_calls.h"
#include "vectors.h"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

using namespace support;
namespace fs = std::filesystem;

namespace
{

using Names = std::vector<std::string>;

class Writing : public testing::Test
{
protected:
    static regrsa_status write(const std::string &to, const std::string &text, unsigned int flags)
    {
        return regrsa_write_file(to.c_str(), to_bytes(text).data(), text.size(), flags);
    }

    const TempDirectory directory;
    const std::string path = directory.path("file");
};

TEST_F(Writing, ReplacesOnlyWhenAskedAndIsAlwaysPrivate)
{
    EXPECT_EQ(write(path, "first", 0), REGRSA_OK);
    EXPECT_EQ(write(path, "second", 0), REGRSA_ERR_EXISTS);
    EXPECT_EQ(to_text(read_file(path)), "first");
    for (const mode_t mask : {0, 0777}) {
        fs::permissions(path, fs::perms::all);
        const mode_t previous = umask(mask);
        EXPECT_EQ(write(path, "", REGRSA_WRITE_REPLACE), REGRSA_OK);
        umask(previous);
        EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    }
    EXPECT_EQ(read_file(path), Bytes());
    EXPECT_EQ(directory.names(), Names{"file"});
}

TEST_F(Writing, KeepsLinksAndSpecialFiles)
{
    const std::string link = directory.path("link");
    const std::string pipe = directory.path("pipe");

    fs::create_symlink("file", link);
    EXPECT_EQ(write(link, "x", 0), REGRSA_ERR_EXISTS);
    EXPECT_EQ(write(link, "x", REGRSA_WRITE_REPLACE), REGRSA_ERR_EXISTS);
    EXPECT_EQ(write(path, "old", REGRSA_WRITE_REPLACE), REGRSA_OK);
    EXPECT_EQ(write(link, "new", REGRSA_WRITE_REPLACE), REGRSA_OK);
    EXPECT_TRUE(fs::is_symlink(link));
    EXPECT_EQ(to_text(read_file(path)), "new");

    ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    EXPECT_EQ(write(pipe, "x", REGRSA_WRITE_REPLACE), REGRSA_ERR_EXISTS);
    EXPECT_EQ(write(directory.path("absent/file"), "x", 0), REGRSA_ERR_NOT_FOUND);
}

TEST_F(Writing, NeverReplacesWhereRenameCannotPromiseIt)
{
    EXPECT_EQ(in_child([&] {
                  fail_system_call(SYS_access, ENOENT); // no /proc, so the draft has a name
                  fail_system_call(SYS_renameat2, EINVAL);
                  return write(path, "a", 0) == REGRSA_OK &&
                         write(path, "b", 0) == REGRSA_ERR_EXISTS;
              }),
              0);
    EXPECT_EQ(to_text(read_file(path)), "a");
    EXPECT_EQ(directory.names(), Names{"file"});
}

class Passwd : public testing::Test
{
protected:
    Passwd()
    {
        write_file(new_file, to_bytes("the new one"));
        check(regrsa_config_set_passphrase_file(vault.config.get(), REGRSA_PASSPHRASE_NEW,
                                                new_file.c_str()));
    }

    regrsa_status change(uint32_t kdf_mib = 0) const
    {
        return regrsa_vault_change_passphrase(vault.config.get(), kdf_mib);
    }

    // "old" or "new": the one passphrase with which the vault opens, and loads the key.
    std::string passphrase_in_effect() const
    {
        const bool is_old = try_open(vault.config) == REGRSA_OK;

        EXPECT_NE(is_old, try_open(renewed) == REGRSA_OK);
        EXPECT_EQ(try_load(open_vault(is_old ? vault.config : renewed), sealed), REGRSA_OK);
        return is_old ? "old" : "new";
    }

    // Kills a change at the given entry to or exit from a system call; false if it finished first.
    bool killed_at(size_t moment) const
    {
        const pid_t child = fork();
        int status = 0;

        if (child == 0)
            _exit(ptrace(PTRACE_TRACEME, 0, 0, 0) != 0 || raise(SIGSTOP) != 0 || change());
        for (size_t i = 0; waitpid(child, &status, 0) == child && WIFSTOPPED(status); i++) {
            if (i == moment)
                kill(child, SIGKILL);
            else
                ptrace(PTRACE_SYSCALL, child, 0, 0);
        }
        EXPECT_TRUE(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)) << status;
        return WIFSIGNALED(status);
    }

    const TestVault vault;
    const std::string new_file = vault.directory.path("new");
    const Config renewed = new_config(vault.path, new_file);
    const Bytes sealed = vault.seal(known_key("rsa1024"));
    const Bytes original = read_file(vault.path);
};

TEST_F(Passwd, KeepsTheKeysAndTheCostUnlessToldAnother)
{
    const size_t kdf_kib_second_byte = 13;

    EXPECT_EQ(change(), REGRSA_OK);
    EXPECT_EQ(passphrase_in_effect(), "new");
    EXPECT_EQ(dearmour(read_file(vault.path))[kdf_kib_second_byte], 1024 >> 8);
    EXPECT_EQ(change(), REGRSA_ERR_PASSPHRASE);
    write_file(vault.path, original);
    EXPECT_EQ(change(2), REGRSA_OK);
    EXPECT_EQ(passphrase_in_effect(), "new");
    EXPECT_EQ(dearmour(read_file(vault.path))[kdf_kib_second_byte], 2048 >> 8);
}

TEST_F(Passwd, RootLeavesTheVaultItsOwner)
{
    struct stat after {
    };

    if (chown(vault.path.c_str(), 65534, 65534) != 0)
        GTEST_SKIP() << "this user cannot give a file away";
    EXPECT_EQ(change(), REGRSA_OK);
    EXPECT_TRUE(stat(vault.path.c_str(), &after) == 0 && after.st_uid == 65534);
}

TEST_F(Passwd, SparesAVaultThatWasPutThereDuringThePrompt)
{
    const TestVault other;
    std::pair paths{other.path, vault.path};
    const auto ask = [](void *user, char *buffer, size_t, size_t *length, regrsa_passphrase_role,
                        int) {
        const auto &[from, to] = *static_cast<decltype(paths) *>(user);

        write_file(to, read_file(from));
        buffer[(*length = 1) - 1] = 'x';
        return REGRSA_OK;
    };

    check(regrsa_config_set_passphrase_file(vault.config.get(), REGRSA_PASSPHRASE_NEW, nullptr));
    check(regrsa_config_set_passphrase_callback(vault.config.get(), ask, &paths));
    EXPECT_EQ(change(), REGRSA_ERR_BUSY);
    EXPECT_EQ(read_file(vault.path), read_file(other.path));
}

// Only a system call can change a file, so these are all the moments that differ.
TEST_F(Passwd, KilledAtEverySystemCall)
{
    std::map<std::string, size_t> outcomes;

    if (in_child([] { return ptrace(PTRACE_TRACEME, 0, 0, 0) == 0; }) != 0)
        GTEST_SKIP() << "this system forbids ptrace";
    for (size_t moment = 0; killed_at(moment); moment++) {
        outcomes[passphrase_in_effect()]++;
        write_file(vault.path, original);
    }
    printf("%zu kills left the old passphrase, %zu the new\n", outcomes["old"], outcomes["new"]);
    EXPECT_GT(outcomes["old"], 0U);
    EXPECT_GT(outcomes["new"], 0U);
}

TEST_F(Passwd, FailedWritesLeaveTheOldVaultAndNoLitter)
{
    const Names before = vault.directory.names();
    const rlimit half_a_vault{original.size() / 2, original.size() / 2};
    const std::function<void()> failures[] = {
        [] { fail_system_call(SYS_write, ENOSPC); },
        [] { fail_system_call(SYS_fsync, ENOSPC); },
        [] { fail_system_call(SYS_renameat, ENOSPC), fail_system_call(SYS_renameat2, ENOSPC); },
        [&] { signal(SIGXFSZ, SIG_IGN), setrlimit(RLIMIT_FSIZE, &half_a_vault); },
    };

    for (const auto &arrange : failures) {
        EXPECT_EQ(in_child([&] { return arrange(), change() == REGRSA_ERR_SYSTEM; }), 0);
        EXPECT_EQ(passphrase_in_effect(), "old");
        EXPECT_EQ(vault.directory.names(), before);
    }
}

// Mounts a file system of a few pages that only this process sees.
bool mount_small_disk(const std::string &directory)
{
    const std::string user = "0 " + std::to_string(geteuid()) + " 1";
    const std::string group = "0 " + std::to_string(getegid()) + " 1";

    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
           std::ofstream("/proc/self/setgroups") << "deny" << std::flush &&
           std::ofstream("/proc/self/uid_map") << user << std::flush &&
           std::ofstream("/proc/self/gid_map") << group << std::flush &&
           mount("none", directory.c_str(), "tmpfs", 0, "size=16k") == 0;
}

TEST_F(Passwd, OnAFullDisk)
{
    const TempDirectory disk;
    const std::string path = disk.path("vault");

    if (in_child([&] { return mount_small_disk(disk.path()); }) != 0)
        GTEST_SKIP() << "this user cannot mount a tmpfs in a namespace";
    check(regrsa_config_set(vault.config.get(), REGRSA_SETTING_VAULT, path.c_str()));
    EXPECT_EQ(in_child([&] {
                  require(mount_small_disk(disk.path()), "mount");
                  write_file(path, original);
                  std::ofstream(disk.path("filler")) << std::string(1 << 16, 'x');
                  return change() == REGRSA_ERR_SYSTEM && detail_has("No space left") &&
                         try_open(vault.config) == REGRSA_OK && disk.names().size() == 2;
              }),
              0);
}

} // namespace
