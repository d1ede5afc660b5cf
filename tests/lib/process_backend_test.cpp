// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the process backend puts around a step, as an engine that only looks about it sees it.
#include "calls.h"
#include "system_calls.h"

extern "C" {
#include "core/rsa/request.h"
#include "lib/backend/process.h"
}

#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <gtest/gtest.h>
#include <sys/user.h>
#include <utility>

using namespace support;

namespace
{

struct {
    const uint8_t *page;
    Bytes master_key;
    uint64_t signal_mask;
} seen;

uint64_t signal_mask()
{
    uint64_t mask = 0;

    syscall(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &mask, sizeof(mask));
    return mask;
}

rr_outcome look_about(const rr_key *, rr_work *work, uint32_t)
{
    seen = {work->master_key,
            {work->master_key, work->master_key + RR_MASTER_KEY_BYTES},
            signal_mask()};
    return RR_DONE;
}

bool reading_faults(const uint8_t *address)
{
    return in_child([&] {
               signal(SIGSEGV, [](int) { _exit(0); });
               return *static_cast<const volatile uint8_t *>(address), false;
           }) == 0;
}

// The VmFlags line of the mapping that starts at `address`; empty if there is none.
std::string mapping_flags(const void *address)
{
    std::ifstream maps("/proc/self/smaps");
    const std::string start = (std::stringstream() << address << '-').str().substr(2);
    bool found = false;

    for (std::string line; std::getline(maps, line);) {
        found |= line.starts_with(start);
        if (found && line.starts_with("VmFlags:"))
            return line;
    }
    return "";
}

const char *const undumpable = "dd";
const char *const locked = "lo"; // a memfd_secret page is never swapped, with or without it

bool has_flag(const void *address, const std::string &flag)
{
    return mapping_flags(address).find(" " + flag + " ") != std::string::npos;
}

class Backend
{
public:
    Backend()
    {
        const rr_master master{key.data(), {}, {}};

        check(rr_process_open(&state, &engine, &master));
        check(rr_process_backend.describe(state, &info));
    }

    Backend(const Backend &) = delete;
    ~Backend() { rr_process_backend.close(state); }

    bool step_sees_the_key() const
    {
        const rr_key sealed{};

        seen = {};
        check(rr_process_backend.check_key(state, &sealed));
        return seen.master_key == key;
    }

    regrsa_info info{};

private:
    const rr_engine engine{"spy", look_about, nullptr, 0, RR_KEY_RSA, nullptr, nullptr};
    const Bytes key = Random(1).bytes(RR_MASTER_KEY_BYTES);
    void *state = nullptr;
};

// These tests' backends have a vault id of zeros, and their engines check no tag.
Bytes key_of_the_zero_vault(const TestVault &vault)
{
    Bytes sealed = dearmour(vault.seal(seeded_key(1024)));

    memset(&sealed[offsetof(rr_key, vault_id)], 0, RR_VAULT_ID_BYTES);
    return sealed;
}

TEST(ProcessBackend, CountsAFaultThatTheSecondAttemptHides)
{
    const auto fail_once = [](const rr_key *, rr_work *work, uint32_t) {
        static bool has_failed;
        memcpy(RR_TWIN(work, output), work->output, sizeof(work->output));
        return std::exchange(has_failed, true) ? RR_DONE : RR_FAULT;
    };
    const rr_engine engine{"flaky", fail_once, nullptr, 0, RR_KEY_RSA, nullptr, nullptr};
    const TestVault vault;
    const Bytes sealed = key_of_the_zero_vault(vault);
    const Bytes master_key = vault.master_key();
    const rr_master master{master_key.data(), {}, {}};
    uint8_t block[RR_MAX_MODULUS_BYTES] = {};
    regrsa_info info{};
    void *state = nullptr;

    check(rr_process_open(&state, &engine, &master));
    const rr_request request =
        rr_rsa_request(reinterpret_cast<const rr_key *>(sealed.data()), block, block, false);
    check(rr_process_backend.run(state, &request));
    check(rr_process_backend.describe(state, &info));
    rr_process_backend.close(state);
    EXPECT_EQ(info.operations, 1U);
    EXPECT_EQ(info.faults, 1U);
}

TEST(ProcessBackend, EightFaultsTakeTheMasterKeyFromThisProcessAlone)
{
    static bool is_faulty;
    const auto fail_on_demand = [](const rr_key *key, rr_work *work, uint32_t step) {
        return is_faulty ? RR_FAULT : look_about(key, work, step);
    };
    rr_engine engine{};
    const Bytes sealed = key_of_the_zero_vault(TestVault());
    const Bytes master_key = Random(1).bytes(RR_MASTER_KEY_BYTES);
    const rr_master master{master_key.data(), {}, {}};
    uint8_t block[RR_MAX_MODULUS_BYTES] = {};
    const rr_request request =
        rr_rsa_request(reinterpret_cast<const rr_key *>(sealed.data()), block, block, false);
    const rr_key any{};
    void *state = nullptr;

    engine.name = "faulty";
    engine.step = fail_on_demand;
    check(rr_process_open(&state, &engine, &master));
    check(rr_process_backend.check_key(state, &any));
    const auto reaches_the_limit = [&] {
        regrsa_info info{};

        is_faulty = true;
        for (int i = 0; i < 4; i++) // each makes two attempts
            require(rr_process_backend.run(state, &request) == REGRSA_ERR_FAULT, "see a fault");
        is_faulty = false;
        check(rr_process_backend.describe(state, &info));
        return info.faults == 8 && info.lock_reason == REGRSA_LOCKED_BY_FAULTS &&
               rr_process_backend.run(state, &request) == REGRSA_ERR_LOCKED &&
               (reading_faults(seen.page) || Bytes(seen.page, seen.page + 32) == Bytes(32));
    };

    EXPECT_EQ(in_child(reaches_the_limit), 0);
    seen = {};
    EXPECT_EQ(rr_process_backend.check_key(state, &any), REGRSA_OK);
    EXPECT_EQ(seen.master_key, master_key);
    rr_process_backend.close(state);
}

TEST(ProcessBackend, BlocksEverySignalForAStepAndNoLonger)
{
    const uint64_t unblockable = 1U << (SIGKILL - 1) | 1U << (SIGSTOP - 1);
    const uint64_t before = signal_mask();

    ASSERT_TRUE(Backend().step_sees_the_key());
    EXPECT_EQ(seen.signal_mask, ~unblockable);
    EXPECT_EQ(signal_mask(), before);
}

TEST(ProcessBackend, PageLiesBetweenGuardsAndGoesWithTheBackend)
{
    {
        const Backend backend;

        ASSERT_TRUE(backend.step_sees_the_key());
        EXPECT_TRUE(has_flag(seen.page, undumpable));
        EXPECT_TRUE(reading_faults(seen.page - 1));
        EXPECT_TRUE(reading_faults(seen.page + PAGE_SIZE));
        EXPECT_FALSE(reading_faults(seen.master_key.data())) << "control";
    }
    EXPECT_FALSE(has_flag(seen.page, undumpable));
}

TEST(ProcessBackend, ProtectionKeyClosesThePageOutsideSteps)
{
    const Backend backend;

    if (!(backend.info.flags & REGRSA_INFO_PROTECTION_KEY))
        GTEST_SKIP() << "this system has no protection keys";
    ASSERT_TRUE(backend.step_sees_the_key());
    EXPECT_TRUE(reading_faults(seen.page));
}

bool proc_mem_reads_the_page()
{
    const int memory = open("/proc/self/mem", O_RDONLY);
    uint8_t byte = 0;
    const ssize_t got = pread(memory, &byte, 1, reinterpret_cast<off_t>(seen.page));

    close(memory);
    return got == 1;
}

TEST(ProcessBackend, MemfdSecretHidesThePageFromProcMem)
{
    const Backend backend;

    if (!(backend.info.flags & REGRSA_INFO_MEMFD_SECRET))
        GTEST_SKIP() << "this kernel has no memfd_secret";
    ASSERT_TRUE(backend.step_sees_the_key());
    EXPECT_FALSE(proc_mem_reads_the_page());
}

TEST(ProcessBackend, FallbackPageSaysSoAndIsLockedAgainAfterFork)
{
    EXPECT_EQ(in_child([] {
                  fail_system_call(SYS_memfd_secret, ENOSYS);
                  const Backend backend;
                  const auto serves = [&] {
                      return backend.step_sees_the_key() && has_flag(seen.page, undumpable) &&
                             has_flag(seen.page, locked);
                  };
                  const auto serves_and_closes = [&] {
                      const bool served = serves();

                      backend.~Backend();
                      return served;
                  };

                  return !(backend.info.flags & REGRSA_INFO_MEMFD_SECRET) && serves() &&
                         proc_mem_reads_the_page() && in_child(serves_and_closes) == 0 && serves();
              }),
              0);
}

TEST(ProcessBackend, WorksWithoutProtectionKeys)
{
    EXPECT_EQ(in_child([] {
                  fail_system_call(SYS_pkey_mprotect, ENOSYS);
                  const Backend backend;

                  return !(backend.info.flags & REGRSA_INFO_PROTECTION_KEY) &&
                         backend.step_sees_the_key();
              }),
              0);
}

TEST(ProcessBackend, FailsRatherThanUseAWeakerPage)
{
    const TestVault vault;

    EXPECT_EQ(in_child([&] {
                  fail_system_call(SYS_memfd_secret, EMFILE);
                  return try_open(vault.config) == REGRSA_ERR_SYSTEM;
              }),
              0);
    EXPECT_EQ(in_child([&] {
                  fail_system_call(SYS_memfd_secret, ENOSYS);
                  fail_system_call(SYS_mlock, ENOMEM);
                  return try_open(vault.config) == REGRSA_ERR_MEMORY;
              }),
              0);
}

} // namespace
