/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* /dev/regrsa without the library, and valid requests for the module's known-answer key. */
#pragma once

#include "known_answer.h"

extern "C" {
#include "core/rsa/key.h"
}

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fcntl.h>
#include <regrsa_ioctl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

constexpr size_t VAULT_ID_OFFSET = offsetof(rr_key, vault_id);
constexpr uint32_t NUMBER_SIZE = sizeof known_input;

inline uint64_t address(const void *pointer)
{
    return reinterpret_cast<uintptr_t>(pointer);
}

inline bool run_only_on(unsigned int cpu)
{
    cpu_set_t one{};
    CPU_SET(cpu, &one);
    return sched_setaffinity(0, sizeof one, &one) == 0;
}

inline regrsa_ioc_unlock unlock_request()
{
    regrsa_ioc_unlock request{};
    request.master_key = address(known_master_key);
    request.master_key_size = sizeof known_master_key;
    std::memcpy(request.vault_id, known_sealed_key + VAULT_ID_OFFSET, sizeof request.vault_id);
    std::memcpy(request.check_value, known_check_value, sizeof request.check_value);
    return request;
}

inline regrsa_ioc_load load_request(const uint8_t *sealed = known_sealed_key)
{
    regrsa_ioc_load request{};
    request.sealed = address(sealed);
    request.sealed_size = sizeof known_sealed_key;
    return request;
}

/* With handle 0, the request carries the key. */
inline regrsa_ioc_private private_request(int handle, void *output)
{
    regrsa_ioc_private request{};
    request.handle = handle;
    request.sealed = handle ? 0 : address(known_sealed_key);
    request.sealed_size = handle ? 0 : sizeof known_sealed_key;
    request.input = address(known_input);
    request.output = address(output);
    request.input_size = request.output_size = NUMBER_SIZE;
    return request;
}

template <size_t KEY_SIZE>
regrsa_ioc_operation operation_request(uint32_t operation, const uint8_t (&sealed)[KEY_SIZE],
                                       void *output, uint32_t output_size)
{
    regrsa_ioc_operation request{};
    request.operation = operation;
    request.sealed = address(sealed);
    request.sealed_size = KEY_SIZE;
    request.input = address(known_input);
    request.input_size = sizeof known_input;
    request.output = address(output);
    request.output_size = output_size;
    return request;
}

/* Each call returns the request's result, or minus its error number. */
class Device
{
public:
    static constexpr int WRONG_RESULT = 1;

    Device() = default;
    Device(const Device &) = delete;
    Device &operator=(const Device &) = delete;
    ~Device() { close(fd); }

    int raw(unsigned long command, uint64_t argument) const
    {
        const int result = ioctl(fd, command, argument);
        return result < 0 ? -errno : result;
    }
    template <typename Request> int call(unsigned long command, Request request) const
    {
        return raw(command, address(&request));
    }

    int unlock() const { return call(REGRSA_IOC_UNLOCK, unlock_request()); }
    int lock() const { return raw(REGRSA_IOC_LOCK, 0); }
    int load() const { return call(REGRSA_IOC_LOAD, load_request()); }
    int count() const { return raw(REGRSA_IOC_COUNT, 0); }
    int unload(uint32_t handle) const
    {
        return call(REGRSA_IOC_UNLOAD, regrsa_ioc_unload{handle, 0});
    }
    int sign(int handle) const
    {
        uint8_t output[NUMBER_SIZE] = {};
        const int result = call(REGRSA_IOC_PRIVATE, private_request(handle, output));
        const bool right = std::memcmp(output, known_output, sizeof output) == 0;
        return result == 0 && !right ? WRONG_RESULT : result;
    }
    int choose_engine(const char *name) const
    {
        regrsa_ioc_engine request{};
        std::strncpy(request.name, name, sizeof request.name - 1);
        return call(REGRSA_IOC_CHOOSE_ENGINE, request);
    }
    regrsa_ioc_cpu cpu(uint32_t number) const
    {
        regrsa_ioc_cpu reply{};
        reply.cpu = number;
        raw(REGRSA_IOC_CPU, address(&reply));
        return reply;
    }
    regrsa_ioc_status status() const
    {
        regrsa_ioc_status reply{};
        raw(REGRSA_IOC_STATUS, address(&reply));
        return reply;
    }

    const int fd = open("/dev/regrsa", O_RDWR);
};
