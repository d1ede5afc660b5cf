// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * The backend on /dev/regrsa.
 *
 * Each request carries its sealed key. A key loaded into the open file would be shared with forked
 * children, so that nobody could tell when to unload it.
 */
#include "backend.h"
#include "lib/base/descriptor.h"
#include "lib/base/error.h"
#include "lib/plaintext/master_key.h"
#include "lib/private/machine.h"
#include "lib/private/rotation.h"
#include "lib/settings/config.h"
#include "thread_faults.h"

#include <errno.h>
#include <fcntl.h>
#include <regrsa_ioctl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct device {
    int fd;
    atomic_bool counts_no_faults; /* a module from before REGRSA_IOC_COUNT_FAULTS is still loaded */
};

/* Returns 0 or an error number. */
static int call_device(const struct device *device, unsigned long command, void *argument)
{
    return ioctl(device->fd, command, argument) < 0 ? errno : 0;
}

static regrsa_status report_unexpected(int error)
{
    errno = error;
    return rr_fail_errno("a request to %s failed", REGRSA_DEVICE);
}

static regrsa_status read_status(const struct device *device, struct regrsa_ioc_status *status)
{
    const int error = call_device(device, REGRSA_IOC_STATUS, status);

    return error ? report_unexpected(error) : REGRSA_OK;
}

static regrsa_lock_reason lock_reason(const struct regrsa_ioc_status *status)
{
    switch (status->lock_reason) {
    case REGRSA_IOC_UNLOCKED:
        return REGRSA_UNLOCKED;
    case REGRSA_IOC_LOCKED_AT_START:
        return REGRSA_LOCKED_AT_START;
    case REGRSA_IOC_LOCKED_BY_REQUEST:
        return REGRSA_LOCKED_BY_REQUEST;
    case REGRSA_IOC_LOCKED_BY_SUSPEND:
        return REGRSA_LOCKED_BY_SUSPEND;
    case REGRSA_IOC_LOCKED_KEY_LOST:
        return REGRSA_LOCKED_KEY_LOST;
    case REGRSA_IOC_LOCKED_BY_FAULTS:
        return REGRSA_LOCKED_BY_FAULTS;
    default:
        return REGRSA_LOCKED_OTHER;
    }
}

static regrsa_status report_key_error(const struct device *device, const struct rr_key *key,
                                      int error)
{
    struct regrsa_ioc_status status = {0};

    switch (error) {
    case 0:
        return REGRSA_OK;
    case ENOKEY:
        RR_TRY(read_status(device, &status));
        if (status.lock_reason == REGRSA_IOC_UNLOCKED) /* only since the request */
            return rr_report(RR_ERR_NO_KEY);
        return rr_fail_hint(REGRSA_ERR_LOCKED, "run \"regrsa unlock\" as root", "%s is locked: %s",
                            REGRSA_DEVICE, regrsa_lock_reason_message(lock_reason(&status)));
    case EKEYREJECTED:
        RR_TRY(read_status(device, &status));
        return rr_report_wrong_vault(key, status.vault_id);
    case EOPNOTSUPP:
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED,
                            "upgrade the kernel module, then reboot or load it again",
                            "the loaded kernel module is too old for this sealed key's format");
    case EBADMSG:
        return rr_report(RR_ERR_TAG);
    case EDOM:
        return rr_report(RR_ERR_RANGE);
    case EIO:
        return rr_report(RR_ERR_FAULT);
    case EAGAIN:
        return rr_report(RR_ERR_BUSY);
    case EINTR:
        return rr_report(RR_ERR_INTERRUPTED);
    default:
        return report_unexpected(error);
    }
}

static regrsa_status check_key(void *state, const struct rr_key *key)
{
    struct regrsa_ioc_load load = {
        .sealed = (uintptr_t)key,
        .sealed_size = (uint32_t)rr_key_bytes(key),
        .flags = REGRSA_IOC_LOAD_CHECK_ONLY,
    };

    return report_key_error(state, key, call_device(state, REGRSA_IOC_LOAD, &load));
}

static int call_private(struct device *device, struct regrsa_ioc_private operation)
{
    if (!device->counts_no_faults) {
        uint32_t faults = 0;
        struct regrsa_ioc_private counted = operation;

        counted.flags = REGRSA_IOC_COUNT_FAULTS;
        counted.faults = (uintptr_t)&faults;

        const int error = call_device(device, REGRSA_IOC_PRIVATE, &counted);
        rr_add_thread_faults(faults);
        if (error != EINVAL)
            return error;
    }

    const int error = call_device(device, REGRSA_IOC_PRIVATE, &operation);
    if (error != EINVAL)
        device->counts_no_faults = true;
    rr_add_thread_faults(error == EIO ? RR_MAX_ATTEMPTS : 0);
    return error;
}

/* REGRSA_IOC_PRIVATE is the form of RSA's two operations. It takes the rejection key apart. */
static regrsa_status run_rsa(void *state, const struct rr_request *request)
{
    const struct rr_key *key = request->key;
    const size_t size = request->input_size;
    struct regrsa_ioc_private operation = {
        .sealed = (uintptr_t)key,
        .sealed_size = (uint32_t)rr_key_bytes(key),
        .input = (uintptr_t)request->input,
        .input_size = (uint32_t)size,
        .output = (uintptr_t)request->output,
        .output_size = (uint32_t)size,
    };

    if (request->operation == RR_RSA_PRIVATE_WITH_REJECTION_KEY) {
        operation.rejection_key = (uintptr_t)(request->output + size);
        operation.rejection_key_size = REGRSA_IOC_REJECTION_KEY_SIZE;
    }
    return report_key_error(state, key, call_private(state, operation));
}

static regrsa_status run(void *state, const struct rr_request *request)
{
    static const uint32_t operations[] = {
        [RR_ECDSA_SIGN] = REGRSA_IOC_ECDSA_SIGN,
        [RR_ED25519_SIGN] = REGRSA_IOC_ED25519_SIGN,
        [RR_EC_GENERATE] = REGRSA_IOC_EC_GENERATE,
    };

    if (request->key->type == RR_KEY_RSA)
        return run_rsa(state, request);

    uint32_t faults = 0;
    struct regrsa_ioc_operation operation = {
        .operation = operations[request->operation],
        .sealed = (uintptr_t)request->key,
        .sealed_size = (uint32_t)rr_key_bytes(request->key),
        .input = (uintptr_t)request->input,
        .input_size = (uint32_t)request->input_size,
        .output = (uintptr_t)request->output,
        .output_size = (uint32_t)request->output_size,
        .flags = REGRSA_IOC_COUNT_FAULTS,
        .faults = (uintptr_t)&faults,
    };
    const int error = call_device(state, REGRSA_IOC_OPERATION, &operation);

    rr_add_thread_faults(faults);
    if (error == EPERM)
        return rr_fail_hint(REGRSA_ERR_PERMISSION, "run as root",
                            "making a key in the module needs CAP_SYS_ADMIN");
    return report_key_error(state, request->key, error == ENOTTY ? EOPNOTSUPP : error);
}

static regrsa_status describe(void *state, regrsa_info *info)
{
    struct regrsa_ioc_status status = {0};

    RR_TRY(read_status(state, &status));
    info->backend = REGRSA_BACKEND_KERNEL;
    info->lock_reason = lock_reason(&status);
    if (info->lock_reason == REGRSA_UNLOCKED) {
        info->flags = REGRSA_INFO_VAULT_ID;
        if (status.cpus_with_key < status.cpus_online)
            info->flags |= REGRSA_INFO_CPUS_WITHOUT_KEY;
    }
    memcpy(info->engine, status.engine, sizeof(info->engine) - 1);
    memcpy(info->vault_id, status.vault_id, sizeof(info->vault_id));
    info->operations = status.operations;
    info->restarts = status.restarts;
    info->faults = status.faults;
    return REGRSA_OK;
}

static void close_device(void *state)
{
    struct device *device = state;

    close(device->fd);
    free(device);
}

static regrsa_status report_open_error(void)
{
    switch (errno) {
    case ENOENT:
    case ENODEV:
    case ENXIO:
        if (rr_device_is_hidden())
            return rr_fail_hint(REGRSA_ERR_NO_DEVICE,
                                "give the device to this service (PrivateDevices=no) or container, "
                                "or accept a key in RAM with backend = process",
                                "cannot open %s: the module is loaded, but the device is hidden",
                                REGRSA_DEVICE);
        if (rr_module_loads_at_boot())
            return rr_fail_hint(REGRSA_ERR_NO_DEVICE,
                                "run \"modprobe regrsa\" as root, or accept a key in RAM with "
                                "backend = process",
                                "cannot open %s: the module is not loaded, though it is installed",
                                REGRSA_DEVICE);
        return rr_fail_hint(REGRSA_ERR_NO_DEVICE, "run \"modprobe regrsa\" as root",
                            "cannot open %s: the module is not loaded", REGRSA_DEVICE);
    case EACCES:
    case EPERM:
        return rr_fail_hint(REGRSA_ERR_PERMISSION, "run as root, or join the device's group",
                            "cannot open %s: permission denied", REGRSA_DEVICE);
    default:
        return rr_fail_errno("cannot open %s", REGRSA_DEVICE);
    }
}

static regrsa_status check_abi_version(const struct device *device)
{
    struct regrsa_ioc_status status = {0};
    const int error = call_device(device, REGRSA_IOC_STATUS, &status);

    if (error == ENOTTY)
        return rr_fail_hint(REGRSA_ERR_NO_DEVICE, "remove it, and load the module again",
                            "%s is not the kernel module's device", REGRSA_DEVICE);
    if (error)
        return report_unexpected(error);
    if (status.abi_version != REGRSA_IOC_ABI_VERSION)
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED,
                            "install the library and the module from the same release",
                            "%s speaks version %u of its interface, and this library version %d",
                            REGRSA_DEVICE, status.abi_version, REGRSA_IOC_ABI_VERSION);
    return REGRSA_OK;
}

regrsa_status rr_kernel_open(void **state)
{
    const int fd = rr_above_stdio(open(REGRSA_DEVICE, O_RDWR | O_CLOEXEC));

    if (fd < 0)
        return report_open_error();

    struct device *device = malloc(sizeof(*device));

    if (!device) {
        close(fd);
        return rr_fail_memory();
    }
    *device = (struct device){.fd = fd};

    const regrsa_status status = check_abi_version(device);

    if (status == REGRSA_OK)
        *state = device;
    else
        close_device(device);
    return status;
}

regrsa_status rr_kernel_choose_engine(void *state, const char *wanted)
{
    struct regrsa_ioc_engine choice = {0};
    struct regrsa_ioc_status status = {0};

    (void)snprintf(choice.name, sizeof(choice.name), "%s", wanted);

    const int error = call_device(state, REGRSA_IOC_CHOOSE_ENGINE, &choice);

    if (error != ENOENT && error != ENOTTY)
        return error ? report_unexpected(error) : REGRSA_OK;

    /* ENOTTY is from a module that has one engine for all, which may be the right one. */
    RR_TRY(read_status(state, &status));
    if (strcmp(wanted, "auto") == 0 || strcmp(wanted, status.engine) == 0)
        return REGRSA_OK;
    return rr_fail_hint(REGRSA_ERR_ARGUMENT,
                        "leave the engine at \"auto\", or use the process backend",
                        "the kernel module runs the %s engine, not \"%s\"", status.engine, wanted);
}

static regrsa_status report_custody_error(int error)
{
    switch (error) {
    case 0:
        return REGRSA_OK;
    case EPERM:
        return rr_fail_hint(REGRSA_ERR_PERMISSION, "run as root",
                            "locking and unlocking need CAP_SYS_ADMIN");
    case EBUSY:
        return rr_fail_hint(REGRSA_ERR_BUSY,
                            "end the debugger or profiler that holds a hardware breakpoint",
                            "the CPU's debug registers are in use");
    case EAGAIN:
        return rr_fail(REGRSA_ERR_BUSY, "the machine is suspending or shutting down");
    case EOPNOTSUPP:
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, "see \"dmesg\" for the remedy",
                            "an SEV-ES host or guest of this machine could read the master key "
                            "from the debug registers");
    case EKEYREJECTED:
        return rr_fail(REGRSA_ERR_FAULT, "the master key does not match its check value");
    default:
        return report_unexpected(error);
    }
}

static regrsa_status give_master_key(void *state, const struct rr_master *master)
{
    struct regrsa_ioc_unlock request = {
        .master_key = (uintptr_t)master->key,
        .master_key_size = RR_MASTER_KEY_BYTES,
    };

    memcpy(request.vault_id, master->vault_id, sizeof(request.vault_id));
    memcpy(request.check_value, master->check_value, sizeof(request.check_value));

    const int error = call_device(state, REGRSA_IOC_UNLOCK, &request);
    if (error != EEXIST)
        return report_custody_error(error);

    struct regrsa_ioc_status status = {0};
    RR_TRY(read_status(state, &status));

    const regrsa_mismatch mismatch = regrsa_explain_mismatch(status.vault_id, master->vault_id);
    return rr_fail_hint(REGRSA_ERR_WRONG_VAULT, mismatch.hint, "%s: %s", REGRSA_DEVICE,
                        mismatch.cause);
}

/* Only the caller knows which way the bytes that it lends, or a callback's, have come. */
static regrsa_status unlock(void *state, const struct rr_master_source *source)
{
    const struct rr_passphrase_source passphrase =
        rr_config_passphrase_source(source->config, REGRSA_PASSPHRASE_VAULT);

    if (source->kind == RR_FROM_VAULT && !source->tpm && passphrase.file && !passphrase.bytes)
        RR_TRY(regrsa_require_init_on_free(source->config, RR_FROM_FILE));
    return rr_master_key_hand_over(source, give_master_key, state);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the device writes to `sealed` */
static regrsa_status seal(void *state, uint8_t *sealed, const struct rr_key *clear)
{
    struct regrsa_ioc_seal request = {.clear = (uintptr_t)clear, .sealed = (uintptr_t)sealed};

    if (!clear)
        return report_custody_error(call_device(state, REGRSA_IOC_SEAL, &request));
    request.size = (uint32_t)rr_key_bytes(clear);
    return report_key_error(state, clear, call_device(state, REGRSA_IOC_SEAL, &request));
}

static regrsa_status lock(void *state)
{
    return report_custody_error(call_device(state, REGRSA_IOC_LOCK, NULL));
}

const struct rr_backend rr_kernel_backend = {
    .check_key = check_key,
    .run = run,
    .describe = describe,
    .unlock = unlock,
    .seal = seal,
    .lock = lock,
    .close = close_device,
};
