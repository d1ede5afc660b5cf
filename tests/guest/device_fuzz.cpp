// SPDX-License-Identifier: MIT OR GPL-2.0-only
// usage: device_fuzz SEED COUNT
//
// Sends damaged requests while one thread locks and unlocks and another kills clients. Prints how
// often each request gave each result, and fails on a result that regrsa_ioctl.h does not allow.
#include "child.h"
#include "device.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
#include <random>
#include <string>
#include <sys/mman.h>
#include <thread>
#include <vector>

namespace
{

struct Kind {
    const char *name;
    unsigned long command;
    std::vector<int> errors;
};

/* Far from all other memory, so that a damaged pointer cannot make the kernel write there. */
constexpr uint64_t ARENA_ADDRESS = 0x200000000000;

struct alignas(4096) Arena {
    uint8_t request[sizeof(regrsa_ioc_public_key)];
    uint8_t master_key[sizeof known_master_key];
    uint8_t key[sizeof known_sealed_key];
    uint8_t output[NUMBER_SIZE];
    uint8_t rejection_key[sizeof known_rejection_key];
};

void require(bool condition, const char *what, int result = 0)
{
    if (!condition) {
        (void)std::fprintf(stderr, "unexpected: %s, result %d\n", what, result);
        _exit(1);
    }
}

class Fuzzer
{
public:
    Fuzzer(const Device &shared, uint64_t seed) : device(shared), random(seed)
    {
        require(address(arena) == ARENA_ADDRESS, "mmap");
    }

    void send_one()
    {
        const Kind &kind = kinds.at(below(kinds.size()));
        const size_t size = _IOC_SIZE(kind.command);
        uint64_t argument = size ? address(arena->request) : 0;
        fill(kind.command);

        // Whole operations are slow, and locks would leave little time unlocked.
        const bool rare = kind.command == REGRSA_IOC_PRIVATE ||
                          kind.command == REGRSA_IOC_OPERATION || kind.command == REGRSA_IOC_LOCK;
        const bool intact = below(rare ? 40 : 3) == 0;
        if (!intact && (size == 0 || below(10) == 0))
            argument = awkward_value() | (size == 0);
        else if (!intact)
            damage(size);

        const int result = device.raw(kind.command, argument);
        require(result >= 0 || std::ranges::count(kind.errors, -result), kind.name, result);
        if (kind.command == REGRSA_IOC_LOAD && result > 0)
            latest_handle = result;
        if (kind.command == REGRSA_IOC_PRIVATE && intact && result == 0)
            require(std::ranges::equal(arena->output, known_output), "a wrong signature");
        results[std::string(kind.name) + " " + (result < 0 ? strerrorname_np(-result) : "OK")]++;
    }

    std::map<std::string, long> results;

private:
    uint64_t below(uint64_t limit) { return random() % limit; }

    uint64_t awkward_value()
    {
        const uint64_t arena_end = ARENA_ADDRESS + sizeof(Arena);
        const std::array<uint64_t, 9> values{0,
                                             below(8),
                                             below(4096),
                                             1ULL << below(32),
                                             ~0ULL,
                                             0xffffffff81000000,
                                             arena_end - below(64),
                                             address(known_input) /* read-only */,
                                             random() | 1ULL << 62};
        return values.at(below(values.size()));
    }

    template <typename Request> void put(const Request &request)
    {
        std::memcpy(arena->request, &request, sizeof request);
    }

    void fill(unsigned long command)
    {
        *arena = {};
        std::ranges::copy(known_sealed_key, arena->key);
        std::ranges::copy(known_master_key, arena->master_key);
        const int handle = std::max(1, latest_handle - static_cast<int>(below(4)));

        if (command == REGRSA_IOC_UNLOCK) {
            auto request = unlock_request();
            request.master_key = address(arena->master_key);
            put(request);
        } else if (command == REGRSA_IOC_LOAD) {
            put(load_request(arena->key));
        } else if (command == REGRSA_IOC_PRIVATE) {
            auto request = private_request(below(2) ? handle : 0, arena->output);
            request.sealed = request.handle ? 0 : address(arena->key);
            request.rejection_key = address(arena->rejection_key);
            request.rejection_key_size = sizeof arena->rejection_key;
            put(request);
        } else if (command == REGRSA_IOC_OPERATION) {
            auto request =
                operation_request(REGRSA_IOC_ED25519_SIGN, known_ed25519_key, arena->output, 64);
            std::ranges::copy(known_ed25519_key, arena->key);
            request.sealed = address(arena->key);
            put(request);
        } else if (command == REGRSA_IOC_CHOOSE_ENGINE) {
            put(regrsa_ioc_engine{"auto", {}});
        } else {
            put(handle);
        }
    }

    void damage(size_t request_size)
    {
        const size_t input_size = std::min(request_size, sizeof(regrsa_ioc_private));
        const size_t width = below(2) ? 4 : 8;
        const uint64_t value = awkward_value();

        if (below(5) != 0) {
            std::memcpy(arena->request + below(input_size / width) * width, &value, width);
            return;
        }
        arena->master_key[below(sizeof arena->master_key)] ^= 1;
        arena->key[below(below(2) ? sizeof(rr_rsa_key) : sizeof arena->key)] ^= 1 << below(8);
    }

    const std::array<Kind, 12> kinds{{
        {"status", REGRSA_IOC_STATUS, {EFAULT}},
        {"unlock", REGRSA_IOC_UNLOCK, {EFAULT, EINVAL, EEXIST, EKEYREJECTED}},
        {"lock", REGRSA_IOC_LOCK, {EINVAL}},
        {"load", REGRSA_IOC_LOAD, {EFAULT, EINVAL, EOPNOTSUPP, EKEYREJECTED, EBADMSG, ENOSPC}},
        {"unload", REGRSA_IOC_UNLOAD, {EFAULT, EINVAL, ENOENT}},
        {"count", REGRSA_IOC_COUNT, {EINVAL}},
        {"public-key", REGRSA_IOC_PUBLIC_KEY, {EFAULT, EINVAL, ENOENT}},
        {"private",
         REGRSA_IOC_PRIVATE,
         {EFAULT, EINVAL, EOPNOTSUPP, EKEYREJECTED, EBADMSG, ENOENT, ENOKEY, EDOM}},
        {"operation",
         REGRSA_IOC_OPERATION,
         {EFAULT, EINVAL, EOPNOTSUPP, EKEYREJECTED, EBADMSG, ENOENT, ENOKEY}},
        {"choose-engine", REGRSA_IOC_CHOOSE_ENGINE, {EFAULT, EINVAL, ENOENT}},
        {"cpu", REGRSA_IOC_CPU, {EFAULT, EINVAL, ENOENT}},
        {"unknown", _IOWR(REGRSA_IOC_TYPE, 8, regrsa_ioc_private), {ENOTTY}},
    }};
    const Device &device;
    std::mt19937_64 random;
    int latest_handle = 0;
    Arena *arena = static_cast<Arena *>(
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        mmap(reinterpret_cast<void *>(ARENA_ADDRESS), sizeof(Arena), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
};

void lock_and_unlock(const Device &device, std::mt19937_64 &random)
{
    require(device.lock() == 0, "lock");
    usleep(random() % 5000);
    const int result = device.unlock();
    require(result == 0 || result == -EEXIST, "unlock", result); // the fuzzer renames the vault
    usleep(random() % 300000);
}

void kill_a_client(std::mt19937_64 &random)
{
    Child client([] {
        const Device own;
        int result = 0;
        while (result == 0 || result == -ENOKEY || result == -EKEYREJECTED) {
            const int handle = own.load();
            result = own.sign(std::max(handle, 0));
        }
        return result;
    });
    usleep(random() % 100000);
    const int status = client.kill();
    require(status == SIGKILL, "a client ended by itself", status);
}

/* Repeats an action on a thread of its own until told to stop, and then prints the count. */
template <typename Action> std::jthread keep_doing(const char *name, uint64_t seed, Action action)
{
    return std::jthread([=](const std::stop_token &stop) {
        std::mt19937_64 random(seed);
        long count = 0;
        for (; !stop.stop_requested(); count++)
            action(random);
        std::printf("%s %ld\n", name, count);
    });
}

} // namespace

int main(int argc, char **argv)
{
    require(argc == 3, "usage: device_fuzz SEED COUNT");
    const uint64_t seed = std::strtoull(argv[1], nullptr, 0);
    const Device device;
    Fuzzer fuzzer(device, seed);
    {
        const auto locker =
            keep_doing("relocks", seed, [&](auto &random) { lock_and_unlock(device, random); });
        const auto killer = keep_doing("kills", seed, kill_a_client);
        for (long count = std::strtol(argv[2], nullptr, 0); count > 0; count--)
            fuzzer.send_one();
    }
    for (const auto &[result, count] : fuzzer.results)
        std::printf("%s %ld\n", result.c_str(), count);
    require(device.lock() == 0 && device.unlock() == 0 && device.sign(0) == 0,
            "the last signature");
}
