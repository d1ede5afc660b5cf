// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Threads, forks, and loading and unloading. AddressSanitizer watches over all of it.
#include "token.h"

#include "support/threads.h"

#include <sanitizer/lsan_interface.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>

// NOLINTNEXTLINE(bugprone-reserved-identifier): the runtime's name, for which GCC has no header
extern "C" size_t __sanitizer_get_current_allocated_bytes();

namespace pkcs11_test
{
namespace
{

using Lifecycle = Token;

bool succeeds_in_child(const std::function<bool()> &work)
{
    const pid_t child = fork();
    if (child == 0) {
        alarm(120);
        _exit(work() ? 0 : 1);
    }
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

TEST_F(Lifecycle, InitialisationTakesWhatClientsPass)
{
    const auto callback = [](void *) { return CKR_OK; };
    CK_C_INITIALIZE_ARGS given{
        [](void **) { return CKR_OK; }, callback, callback, callback, 0, nullptr};
    CK_INFO info;
    EXPECT_EQ(p11->C_Initialize(nullptr), CKR_CRYPTOKI_ALREADY_INITIALIZED);
    ASSERT_EQ(p11->C_Finalize(nullptr), CKR_OK);
    EXPECT_EQ(p11->C_Finalize(nullptr), CKR_CRYPTOKI_NOT_INITIALIZED);
    EXPECT_EQ(p11->C_GetInfo(&info), CKR_CRYPTOKI_NOT_INITIALIZED);
    EXPECT_EQ(p11->C_CloseSession(session), CKR_CRYPTOKI_NOT_INITIALIZED);
    EXPECT_EQ(p11->C_Initialize(&given), CKR_CANT_LOCK);
    given.flags = CKF_OS_LOCKING_OK;
    given.LockMutex = nullptr;
    EXPECT_EQ(p11->C_Initialize(&given), CKR_ARGUMENTS_BAD);
    given.LockMutex = callback;
    EXPECT_EQ(p11->C_Initialize(&given), CKR_OK);
}

TEST_F(Lifecycle, ThreadsStartTogetherOnAnUnusedKey)
{
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    std::atomic<int> successes = 0;
    support::in_threads(32, [&](size_t) { successes += signs(open_session(), key); });
    EXPECT_EQ(successes, 32);
}

TEST_F(Lifecycle, LoggingOutAndClosingUnderOtherThreadsIsSafe)
{
    require_pin();
    ASSERT_EQ(log_in(), CKR_OK);
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    support::in_threads(4, [&](size_t thread) {
        for (int round = 0; round < 20; round++) {
            if (thread > 0) {
                signs(thread == 1 ? open_session() : session, key);
            } else {
                log_in();
                round < 15 ? p11->C_Logout(session) : p11->C_CloseAllSessions(0);
            }
        }
    });
    session = open_session();
    EXPECT_EQ(log_in(), CKR_OK);
    EXPECT_TRUE(signs());
}

TEST_F(Lifecycle, ALogoutReturnsWhileOtherThreadsGoOnSigning)
{
    require_pin();
    ASSERT_EQ(log_in(), CKR_OK);
    const CK_OBJECT_HANDLE key = find(CKO_PRIVATE_KEY, "web");
    constexpr int signers = 16, most = 5000;
    std::atomic<int> signatures = 0;
    std::latch signing(signers);
    support::in_threads(signers + 1, [&](size_t thread) {
        if (thread == 0) {
            signing.wait();
            EXPECT_EQ(p11->C_Logout(session), CKR_OK);
            return;
        }
        const CK_SESSION_HANDLE own = open_session();
        CK_MECHANISM mechanism = plain(CKM_SHA256_RSA_PKCS);
        CK_BYTE signature[256];
        CK_ULONG length = sizeof(signature);
        signing.count_down();
        while (p11->C_SignInit(own, &mechanism, key) == CKR_OK &&
               p11->C_Sign(own, nullptr, 0, signature, &length) == CKR_OK && ++signatures < most)
            continue;
    });
    EXPECT_LT(signatures, most);
}

// Each thread that ran Argon2id would report a success.
TEST_F(Lifecycle, OfThreadsThatLogInTogetherOneOpensTheVault)
{
    require_pin();
    std::atomic<int> opened = 0, joined = 0;
    support::in_threads(8, [&](size_t) {
        std::string pin = specimens().pin;
        const CK_RV result = p11->C_Login(open_session(), CKU_USER,
                                          reinterpret_cast<CK_UTF8CHAR *>(pin.data()), pin.size());
        opened += result == CKR_OK;
        joined += result == CKR_USER_ALREADY_LOGGED_IN;
    });
    EXPECT_EQ(opened, 1);
    EXPECT_EQ(joined, 7);
}

TEST_F(Lifecycle, RelativePathsSurviveAChangeOfDirectory)
{
    std::filesystem::copy(specimens().vault.path, keys.path("vault"));
    std::filesystem::copy(specimens().vault.passphrase_file, keys.path("passphrase"));
    const std::filesystem::path start = std::filesystem::current_path();
    setenv("REGRSA_KEYS", ".", 1);
    setenv("REGRSA_VAULT", "vault", 1);
    setenv("REGRSA_PASSPHRASE_FILE", "passphrase", 1);
    for (const bool by_pin : {false, true}) {
        std::filesystem::current_path(keys.path());
        by_pin ? require_pin() : restart();
        std::filesystem::current_path(start);
        EXPECT_EQ(log_in(), CKR_OK);
        EXPECT_TRUE(signs());
    }
}

TEST_F(Lifecycle, AChildKeepsTheKeysThoughItCannotReadTheFiles)
{
    const std::string vault = keys.path("vault");
    std::filesystem::copy(specimens().vault.path, vault);
    setenv("REGRSA_VAULT", vault.c_str(), 1);
    for (const bool by_pin : {false, true}) {
        by_pin ? require_pin() : restart();
        ASSERT_EQ(log_in(), CKR_OK);
        ASSERT_TRUE(find(CKO_PRIVATE_KEY, "bare"));
        const std::string hidden = specimens().vault.directory.path("hidden");
        std::filesystem::rename(keys.path(), hidden);

        const auto start_again = [&] {
            return clearenv() == 0 && p11->C_Initialize(nullptr) == CKR_OK &&
                   p11->C_Initialize(nullptr) == CKR_CRYPTOKI_ALREADY_INITIALIZED &&
                   (session = open_session()) && log_in() == CKR_OK && signs();
        };
        EXPECT_TRUE(succeeds_in_child([&] { return signs(); }));
        EXPECT_TRUE(succeeds_in_child(start_again));
        EXPECT_TRUE(
            succeeds_in_child([&] { return p11->C_Finalize(nullptr) == CKR_OK && start_again(); }));
        std::filesystem::rename(hidden, keys.path());
    }
}

TEST_F(Lifecycle, TheFirst256NamesAreReadAhead)
{
    for (int number = 1000; number < 1300; number++)
        std::filesystem::create_hard_link(keys.path("bare.key"),
                                          keys.path(std::to_string(number) + ".key"));
    restart();
    const std::string hidden = specimens().vault.directory.path("hidden");
    std::filesystem::rename(keys.path(), hidden);
    EXPECT_EQ(find({{CKA_CLASS, bytes_of(CKO_PUBLIC_KEY)}}).size(), 256U);
    EXPECT_TRUE(find(CKO_PUBLIC_KEY, "1255"));
    EXPECT_FALSE(find(CKO_PUBLIC_KEY, "1256"));
    std::filesystem::rename(hidden, keys.path());
}

TEST_F(Lifecycle, RepeatedLoadingLeavesDescriptorsAndMemoryFlat)
{
    const auto descriptors = [] {
        return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    };
    const auto reload = [&](size_t times) {
        for (size_t i = 0; i < times; i++) {
            CK_MECHANISM unfinished{CKM_SHA256_RSA_PKCS, nullptr, 0};
            ASSERT_EQ(find({}).size(), 8U);
            ASSERT_TRUE(signs());
            ASSERT_EQ(p11->C_SignInit(session, &unfinished, find(CKO_PRIVATE_KEY, "web")), CKR_OK);
            TearDown();
            load();
        }
    };
    reload(3);
    const size_t times = support::count(10, 1000);
    const auto open_before = descriptors();
    const size_t before = __sanitizer_get_current_allocated_bytes();
    reload(times);
    const size_t after = __sanitizer_get_current_allocated_bytes();
    EXPECT_LT(after, before + times) << "a byte for each load";
    EXPECT_EQ(descriptors(), open_before);
    EXPECT_EQ(__lsan_do_recoverable_leak_check(), 0);

    ASSERT_TRUE(signs());
    EXPECT_GT(__sanitizer_get_current_allocated_bytes(), after + 1000) << "one kept key must show";
}

} // namespace
} // namespace pkcs11_test
