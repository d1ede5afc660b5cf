// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Each request of regrsa_ioctl.h, and the errors that a caller can bring about.
// Runs as root in a guest.
#include "child.h"
#include "device.h"

extern "C" {
#include "core/fault_limit.h"
}

#include <algorithm>
#include <array>
#include <gtest/gtest.h>
#include <memory>
#include <openssl/evp.h>
#include <vector>

namespace
{

constexpr uid_t NOBODY = 65534;
constexpr uint64_t UNMAPPED = 8, KERNEL_ADDRESS = 0xffffffff81000000;

/* The known key with a wrong dp under a right tag, so that every result fails its check. */
std::vector<uint8_t> key_with_wrong_exponent()
{
    constexpr int PRIME_BYTES = NUMBER_SIZE / 2, PUBLIC_BYTES = RR_RSA_PUBLIC_BYTES(PRIME_BYTES),
                  SECRET_BYTES = RR_RSA_SECRET_BYTES(PRIME_BYTES);
    std::vector<uint8_t> key(std::begin(known_sealed_key), std::end(known_sealed_key));
    uint8_t *const secrets = &key[PUBLIC_BYTES];
    const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owner(
        EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
    EVP_CIPHER_CTX *const aes = owner.get();
    uint8_t file_key[2][RR_BLOCK_BYTES], iv[12] = {};
    int size = 0;

    for (auto &half : file_key)
        std::memcpy(half, &key[offsetof(rr_key, salt)], RR_PARAMETER_BYTES);
    file_key[0][RR_PARAMETER_BYTES] = RR_PURPOSE_FILE_KEY_LOW;
    file_key[1][RR_PARAMETER_BYTES] = RR_PURPOSE_FILE_KEY_HIGH;
    EVP_EncryptInit(aes, EVP_aes_256_ecb(), known_master_key, nullptr);
    EVP_EncryptUpdate(aes, file_key[0], &size, file_key[0], sizeof file_key);

    EVP_DecryptInit(aes, EVP_aes_256_gcm(), file_key[0], iv);
    EVP_DecryptUpdate(aes, secrets, &size, secrets, SECRET_BYTES);
    secrets[RR_D_HASH_BYTES + RR_SECRET_DP * PRIME_BYTES] ^= 2;
    EVP_EncryptInit(aes, EVP_aes_256_gcm(), file_key[0], iv);
    EVP_EncryptUpdate(aes, nullptr, &size, key.data(), PUBLIC_BYTES);
    EVP_EncryptUpdate(aes, secrets, &size, secrets, SECRET_BYTES);
    EVP_EncryptFinal(aes, nullptr, &size);
    EVP_CIPHER_CTX_ctrl(aes, EVP_CTRL_GCM_GET_TAG, RR_TAG_BYTES, secrets + SECRET_BYTES);
    return key;
}

class Requests : public testing::Test
{
protected:
    void SetUp() override
    {
        ASSERT_EQ(device.lock(), 0);
        ASSERT_EQ(device.unlock(), 0);
    }

    int load_with_bit_flipped(size_t offset) const
    {
        std::vector<uint8_t> key(std::begin(known_sealed_key), std::end(known_sealed_key));
        key.at(offset) ^= 2;
        return device.call(REGRSA_IOC_LOAD, load_request(key.data()));
    }

    /* Any one of the bytes from `first` up to `end`, when changed, makes the request invalid. */
    template <typename Request>
    void expect_checked(unsigned long command, Request valid, size_t first, size_t end) const
    {
        for (size_t offset = first; offset < end; offset++) {
            Request request = valid;
            reinterpret_cast<uint8_t *>(&request)[offset] ^= 0x80;
            EXPECT_EQ(device.call(command, request), -EINVAL) << command << " at " << offset;
        }
    }

    Device device;
    uint8_t output[NUMBER_SIZE] = {};
};

#define EXPECT_CHECKED(command, request, field)                                                    \
    expect_checked(command, request, offsetof(decltype(request), field),                           \
                   offsetof(decltype(request), field) + sizeof((request).field))

TEST_F(Requests, StatusDescribesTheDevice)
{
    const auto before = device.status();
    EXPECT_EQ(before.abi_version, REGRSA_IOC_ABI_VERSION);
    EXPECT_EQ(before.lock_reason, REGRSA_IOC_UNLOCKED);
    EXPECT_EQ(before.cpus_online, sysconf(_SC_NPROCESSORS_ONLN));
    EXPECT_EQ(before.cpus_with_key, before.cpus_online);
    EXPECT_STREQ(before.engine, "mulx");
    EXPECT_STREQ(reinterpret_cast<const char *>(before.vault_id), "self-test");

    ASSERT_EQ(device.sign(0), 0);
    ASSERT_EQ(device.lock(), 0);
    const auto after = device.status();
    EXPECT_EQ(after.operations, before.operations + 1);
    EXPECT_EQ(after.faults, before.faults);
    EXPECT_EQ(after.lock_reason, REGRSA_IOC_LOCKED_BY_REQUEST);
    EXPECT_EQ(after.cpus_with_key, 0U);
    EXPECT_EQ(after.vault_id[0], 0);
}

TEST_F(Requests, PrivateWorksInPlaceAndGivesTheRejectionKey)
{
    uint8_t rejection_key[REGRSA_IOC_REJECTION_KEY_SIZE] = {};
    auto request = private_request(device.load(), output);
    std::ranges::copy(known_input, output);
    request.input = request.output;
    request.rejection_key = address(rejection_key);
    request.rejection_key_size = sizeof rejection_key;
    ASSERT_EQ(device.call(REGRSA_IOC_PRIVATE, request), 0);
    EXPECT_TRUE(std::ranges::equal(output, known_output));
    EXPECT_TRUE(std::ranges::equal(rejection_key, known_rejection_key));
}

TEST_F(Requests, OperationSignsWithALoadedKeyWhichRsaRequestsRefuse)
{
    auto load = load_request(known_ed25519_key);
    load.sealed_size = sizeof known_ed25519_key;
    auto request = operation_request(REGRSA_IOC_ED25519_SIGN, known_ed25519_key, output, 64);
    request.handle = device.call(REGRSA_IOC_LOAD, load);
    EXPECT_EQ(device.call(REGRSA_IOC_OPERATION, request), -EINVAL);
    request.sealed = request.sealed_size = 0;
    std::ranges::copy(known_input, output);
    request.input = request.output;
    ASSERT_EQ(device.call(REGRSA_IOC_OPERATION, request), 0);
    EXPECT_EQ(std::memcmp(output, known_ed25519_signature, sizeof known_ed25519_signature), 0);

    regrsa_ioc_public_key public_key{};
    public_key.handle = request.handle;
    EXPECT_EQ(device.call(REGRSA_IOC_PUBLIC_KEY, public_key), -EINVAL);
    EXPECT_EQ(device.sign(static_cast<int>(request.handle)), -EINVAL);
    ASSERT_EQ(device.lock(), 0);
    EXPECT_EQ(device.call(REGRSA_IOC_OPERATION, request), -ENOKEY);
}

TEST_F(Requests, OperationChecksEachField)
{
    const auto valid = operation_request(REGRSA_IOC_ECDSA_SIGN, known_p256_key, output, 64);
    const auto with = [&](auto field, auto value, regrsa_ioc_operation request) {
        request.*field = value;
        return device.call(REGRSA_IOC_OPERATION, request);
    };
    using Request = regrsa_ioc_operation;

    ASSERT_EQ(device.call(REGRSA_IOC_OPERATION, valid), 0);
    EXPECT_NE(std::memcmp(output, known_p256_signature, 64), 0) << "the self-test's seed";
    EXPECT_CHECKED(REGRSA_IOC_OPERATION, valid, operation);
    EXPECT_CHECKED(REGRSA_IOC_OPERATION, valid, output_size);
    EXPECT_CHECKED(REGRSA_IOC_OPERATION, valid, flags);
    EXPECT_CHECKED(REGRSA_IOC_OPERATION, valid, reserved);
    for (const uint32_t operation : {0, REGRSA_IOC_ED25519_SIGN, REGRSA_IOC_EC_GENERATE})
        EXPECT_EQ(with(&Request::operation, operation, valid), -EINVAL);
    for (const uint32_t size : {0U, 513U})
        EXPECT_EQ(with(&Request::input_size, size, valid), -EINVAL);
    for (const auto pointer : {&Request::sealed, &Request::input, &Request::output})
        for (const uint64_t bad : {UNMAPPED, KERNEL_ADDRESS})
            EXPECT_EQ(with(pointer, bad, valid), -EFAULT);

    const auto ed25519 = operation_request(REGRSA_IOC_ED25519_SIGN, known_ed25519_key, output, 64);
    EXPECT_EQ(with(&Request::input_size, 0U, ed25519), 0);
    EXPECT_EQ(with(&Request::input_size, (16U << 20) + 1, ed25519), -EINVAL);
    EXPECT_EQ(device.call(REGRSA_IOC_OPERATION,
                          operation_request(REGRSA_IOC_ECDSA_SIGN, known_sealed_key, output, 64)),
              -EINVAL);
}

TEST_F(Requests, OnlyRootGeneratesAndOnlyFromABlankKey)
{
    uint8_t blank[sizeof known_p384_key] = {};
    std::memcpy(blank, known_p384_key, offsetof(rr_key, salt));
    auto request = operation_request(REGRSA_IOC_EC_GENERATE, blank, output, sizeof blank);
    request.input = request.input_size = 0;
    ASSERT_EQ(device.call(REGRSA_IOC_OPERATION, request), 0);

    auto load = load_request(output);
    load.sealed_size = sizeof blank;
    EXPECT_GT(device.call(REGRSA_IOC_LOAD, load), 0);
    EXPECT_EQ(Child([&] {
                  return setuid(NOBODY) || device.call(REGRSA_IOC_OPERATION, request) != -EPERM;
              }).wait(),
              0);
    blank[offsetof(rr_key, salt)] = 1;
    EXPECT_EQ(device.call(REGRSA_IOC_OPERATION, request), -EINVAL);
}

TEST_F(Requests, PublicKeyGivesTheModulusWhichIsTooLargeAnInput)
{
    regrsa_ioc_public_key key{};
    key.handle = device.load();
    ASSERT_EQ(device.raw(REGRSA_IOC_PUBLIC_KEY, address(&key)), 0);
    EXPECT_EQ(key.modulus_bits, 8 * NUMBER_SIZE);
    EXPECT_EQ(std::memcmp(key.exponent + 28, "\0\1\0\1", 4), 0);

    auto request = private_request(0, output);
    request.input = address(std::end(key.modulus) - NUMBER_SIZE);
    EXPECT_EQ(device.call(REGRSA_IOC_PRIVATE, request), -EDOM);
    std::end(key.modulus)[-1]--; // -1 is its own signature
    ASSERT_EQ(device.call(REGRSA_IOC_PRIVATE, request), 0);
    EXPECT_TRUE(std::equal(output, std::end(output), std::end(key.modulus) - NUMBER_SIZE));
}

TEST_F(Requests, KeysBelongToTheOpenFile)
{
    const Device other;
    const int handle = device.load();
    ASSERT_GT(handle, 0);
    EXPECT_EQ(device.count(), 1);
    EXPECT_EQ(other.count(), 0);
    EXPECT_EQ(other.sign(handle), -ENOENT);
    EXPECT_EQ(other.unload(handle), -ENOENT);

    EXPECT_EQ(device.unload(handle), 0);
    EXPECT_EQ(device.count(), 0);
    EXPECT_GT(device.load(), handle);
    EXPECT_EQ(device.sign(handle), -ENOENT);
    EXPECT_EQ(device.unload(0), -ENOENT);
}

TEST_F(Requests, CheckOnlyKeepsNothing)
{
    auto request = load_request();
    request.flags = REGRSA_IOC_LOAD_CHECK_ONLY;
    EXPECT_EQ(device.call(REGRSA_IOC_LOAD, request), 0);
    EXPECT_EQ(device.count(), 0);
}

TEST_F(Requests, KeysForEachFileAreLimited)
{
    ASSERT_EQ(device.lock(), 0); // which makes loading quick
    for (int i = 0; i < REGRSA_IOC_MAX_KEYS; i++)
        ASSERT_GT(device.load(), 0);
    EXPECT_EQ(device.load(), -ENOSPC);
    EXPECT_EQ(device.unload(1), 0);
    EXPECT_GT(device.load(), 0);
}

TEST_F(Requests, AnUnprivilegedChildSignsButCannotOpenLockOrUnlock)
{
    const int handle = device.load();
    const auto as_nobody = [](auto function) {
        return Child([&] { return setuid(NOBODY) != 0 || !function(); }).wait();
    };
    EXPECT_EQ(as_nobody([&] { return device.sign(handle) == 0; }), 0);
    EXPECT_EQ(as_nobody([&] { return Device().fd < 0 && errno == EACCES; }), 0);
    EXPECT_EQ(as_nobody([&] { return device.lock() == -EPERM; }), 0);
    EXPECT_EQ(as_nobody([&] { return device.unlock() == -EPERM; }), 0);
}

TEST_F(Requests, RootOfAUserNamespaceCannotLock)
{
    Child child([&] {
        // A process in a chroot, as the guest's are, may not make a user namespace.
        return chroot("/proc/1/root") != 0 || unshare(CLONE_NEWUSER) != 0 ||
               device.lock() != -EPERM;
    });
    EXPECT_EQ(child.wait(), 0);
}

TEST_F(Requests, KeysOutlastALock)
{
    const int early = device.load();
    ASSERT_EQ(device.lock(), 0);
    const int late = device.load();
    const int altered = load_with_bit_flipped(sizeof known_sealed_key - 1);
    const int foreign = load_with_bit_flipped(VAULT_ID_OFFSET);
    EXPECT_EQ(device.sign(early), -ENOKEY);

    ASSERT_EQ(device.unlock(), 0);
    EXPECT_EQ(device.sign(early), 0);
    EXPECT_EQ(device.sign(late), 0);
    EXPECT_EQ(device.sign(altered), -EBADMSG);
    EXPECT_EQ(device.sign(foreign), -EKEYREJECTED);
}

TEST_F(Requests, LoadNamesEachDefect)
{
    EXPECT_EQ(load_with_bit_flipped(0), -EINVAL);
    EXPECT_EQ(load_with_bit_flipped(8), -EOPNOTSUPP);
    EXPECT_EQ(load_with_bit_flipped(VAULT_ID_OFFSET), -EKEYREJECTED);
    EXPECT_EQ(load_with_bit_flipped(sizeof known_sealed_key / 2), -EBADMSG);
    EXPECT_EQ(device.count(), 0);
}

TEST_F(Requests, EachWrongResultIsWithheldAndCounted)
{
    const int handle = device.call(REGRSA_IOC_LOAD, load_request(key_with_wrong_exponent().data()));
    ASSERT_GT(handle, 0);
    const auto before = device.status();
    EXPECT_EQ(device.call(REGRSA_IOC_PRIVATE, private_request(handle, output)), -EIO);
    EXPECT_EQ(std::ranges::count(output, 0), NUMBER_SIZE);
    EXPECT_EQ(device.status().operations, before.operations);
    EXPECT_EQ(device.status().faults, before.faults + 2);
}

TEST_F(Requests, FaultsLockTheDevice)
{
    const int handle = device.call(REGRSA_IOC_LOAD, load_request(key_with_wrong_exponent().data()));
    for (int round = 0; round < 2; round++) {
        ASSERT_EQ(device.unlock(), 0); // which starts the count anew
        const uint64_t before = device.status().faults;
        while (device.status().faults < before + RR_FAULT_LIMIT) {
            ASSERT_EQ(device.sign(0), 0);
            ASSERT_EQ(device.sign(handle), -EIO);
        }
        EXPECT_EQ(device.status().lock_reason, REGRSA_IOC_LOCKED_BY_FAULTS);
        EXPECT_EQ(device.sign(0), -ENOKEY);
        EXPECT_FALSE(device.cpu(0).holds_key);
    }
}

TEST_F(Requests, AlteredKeysAndBadInputsAreNoFaults)
{
    const uint64_t before = device.status().faults;
    const std::vector<uint8_t> too_large(NUMBER_SIZE, 0xff);
    for (size_t i = 0; i < 100; i++) {
        std::vector<uint8_t> key(std::begin(known_sealed_key), std::end(known_sealed_key));
        key.at(i * key.size() / 100) ^= 4;
        auto request = private_request(0, output);
        request.sealed = address(key.data());
        EXPECT_LT(device.call(REGRSA_IOC_PRIVATE, request), 0) << i;

        request = private_request(0, output);
        request.input = address(too_large.data());
        EXPECT_EQ(device.call(REGRSA_IOC_PRIVATE, request), -EDOM);
    }
    EXPECT_EQ(device.status().faults, before);
    EXPECT_EQ(device.sign(0), 0);
}

TEST_F(Requests, OnlyAnEngineOnOfferCanBeChosen)
{
    EXPECT_EQ(device.choose_engine("abacus"), -ENOENT);
    EXPECT_EQ(device.choose_engine("ifma"), -ENOENT);
    EXPECT_EQ(device.choose_engine("auto"), 0);
    EXPECT_EQ(device.choose_engine("mulx"), 0);
    EXPECT_EQ(device.sign(0), 0);
}

TEST(WithFma, AChoiceHoldsOnlyForTheFileThatMadeIt)
{
    const Device asking, other;
    ASSERT_EQ(asking.unlock(), 0);
    ASSERT_EQ(asking.choose_engine("mulx"), 0);
    EXPECT_STREQ(asking.status().engine, "mulx");
    EXPECT_STREQ(other.status().engine, "fma");

    const auto steps_to_sign = [](const Device &device) {
        const uint64_t before = device.cpu(0).steps + device.cpu(1).steps;
        EXPECT_EQ(device.sign(0), 0);
        return device.cpu(0).steps + device.cpu(1).steps - before;
    };
    EXPECT_NE(steps_to_sign(asking), steps_to_sign(other));
}

TEST_F(Requests, EachCpuCountsItsOwnSteps)
{
    const auto before = std::array{device.cpu(0), device.cpu(1)};
    ASSERT_EQ(Child([&] { return !run_only_on(1) || device.sign(0) != 0; }).wait(), 0);
    const auto after = device.cpu(1);
    EXPECT_TRUE(after.online && after.holds_key);
    EXPECT_GT(after.steps, before[1].steps + 2);
    EXPECT_GT(after.longest_step_ns, 0U);
    EXPECT_EQ(device.cpu(0).steps, before[0].steps);

    regrsa_ioc_cpu absent{};
    for (const uint32_t number : {2U, UINT32_MAX}) {
        absent.cpu = number;
        EXPECT_EQ(device.call(REGRSA_IOC_CPU, absent), -ENOENT);
    }
}

TEST_F(Requests, AWrongUnlockChangesNothing)
{
    auto wrong_key = unlock_request(), other_vault = unlock_request();
    wrong_key.master_key = address(known_input);
    other_vault.vault_id[0] ^= 1;

    EXPECT_EQ(device.unlock(), 0);
    EXPECT_EQ(device.call(REGRSA_IOC_UNLOCK, other_vault), -EEXIST);
    EXPECT_EQ(device.call(REGRSA_IOC_UNLOCK, wrong_key), 0); // no CPU needed it
    EXPECT_EQ(device.sign(0), 0);

    ASSERT_EQ(device.lock(), 0);
    EXPECT_EQ(device.call(REGRSA_IOC_UNLOCK, wrong_key), -EKEYREJECTED);
    EXPECT_EQ(device.status().lock_reason, REGRSA_IOC_LOCKED_BY_REQUEST);
}

TEST_F(Requests, EveryLengthFlagAndReservedByteIsChecked)
{
    const auto unlock = unlock_request();
    EXPECT_CHECKED(REGRSA_IOC_UNLOCK, unlock, master_key_size);
    EXPECT_CHECKED(REGRSA_IOC_UNLOCK, unlock, flags);
    EXPECT_CHECKED(REGRSA_IOC_UNLOCK, unlock, reserved);

    const auto load = load_request();
    EXPECT_CHECKED(REGRSA_IOC_LOAD, load, sealed_size);
    EXPECT_CHECKED(REGRSA_IOC_LOAD, load, flags);
    EXPECT_CHECKED(REGRSA_IOC_LOAD, load, reserved);

    regrsa_ioc_public_key public_key{};
    public_key.handle = device.load();
    EXPECT_CHECKED(REGRSA_IOC_PUBLIC_KEY, public_key, flags);
    EXPECT_CHECKED(REGRSA_IOC_PUBLIC_KEY, public_key, reserved);

    const regrsa_ioc_unload unload{public_key.handle, 0};
    EXPECT_CHECKED(REGRSA_IOC_UNLOAD, unload, reserved);

    auto operation = private_request(static_cast<int>(public_key.handle), output);
    EXPECT_CHECKED(REGRSA_IOC_PRIVATE, operation, flags);
    EXPECT_CHECKED(REGRSA_IOC_PRIVATE, operation, sealed);
    EXPECT_CHECKED(REGRSA_IOC_PRIVATE, operation, sealed_size);
    EXPECT_CHECKED(REGRSA_IOC_PRIVATE, operation, input_size);
    EXPECT_CHECKED(REGRSA_IOC_PRIVATE, operation, rejection_key);
    EXPECT_CHECKED(REGRSA_IOC_PRIVATE, operation, rejection_key_size);
    EXPECT_CHECKED(REGRSA_IOC_PRIVATE, operation, reserved);
    operation.output_size--;
    EXPECT_EQ(device.call(REGRSA_IOC_PRIVATE, operation), -EINVAL);

    const regrsa_ioc_engine engine{"auto", {}};
    EXPECT_CHECKED(REGRSA_IOC_CHOOSE_ENGINE, engine, reserved);
    expect_checked(REGRSA_IOC_CHOOSE_ENGINE, engine, sizeof engine.name - 1, sizeof engine.name);

    const regrsa_ioc_cpu cpu{};
    EXPECT_CHECKED(REGRSA_IOC_CPU, cpu, flags);
    EXPECT_CHECKED(REGRSA_IOC_CPU, cpu, reserved);

    EXPECT_EQ(device.raw(REGRSA_IOC_LOCK, 1), -EINVAL);
    EXPECT_EQ(device.raw(REGRSA_IOC_COUNT, 1), -EINVAL);
    EXPECT_EQ(device.raw(_IO(REGRSA_IOC_TYPE, 99), 0), -ENOTTY);
    EXPECT_EQ(device.raw(_IOR(REGRSA_IOC_TYPE, 0, int), address(output)), -ENOTTY);
}

TEST_F(Requests, BadPointersAreRefused)
{
    for (const uint64_t bad : {UNMAPPED, KERNEL_ADDRESS}) {
        for (const unsigned long command :
             {REGRSA_IOC_STATUS, REGRSA_IOC_UNLOCK, REGRSA_IOC_LOAD, REGRSA_IOC_UNLOAD,
              REGRSA_IOC_PUBLIC_KEY, REGRSA_IOC_PRIVATE, REGRSA_IOC_CHOOSE_ENGINE, REGRSA_IOC_CPU})
            EXPECT_EQ(device.raw(command, bad), -EFAULT);

        auto unlock = unlock_request();
        unlock.master_key = bad;
        EXPECT_EQ(device.call(REGRSA_IOC_UNLOCK, unlock), -EFAULT);

        for (auto field : {&regrsa_ioc_private::sealed, &regrsa_ioc_private::input,
                           &regrsa_ioc_private::output, &regrsa_ioc_private::rejection_key}) {
            auto request = private_request(0, output);
            request.rejection_key = address(output);
            request.rejection_key_size = REGRSA_IOC_REJECTION_KEY_SIZE;
            request.*field = bad;
            EXPECT_EQ(device.call(REGRSA_IOC_PRIVATE, request), -EFAULT);
        }
    }
}

} // namespace
