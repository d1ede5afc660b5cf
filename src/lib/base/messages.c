// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The library's fixed phrases. */
#include "error.h"
#include "lib/backend/backend.h"
#include "lib/rsa/public_key.h"

#define PHRASE(table, index, otherwise)                                                            \
    ((size_t)(index) < sizeof(table) / sizeof(*(table)) ? (table)[index] : (otherwise))

const char *regrsa_version(void)
{
    return RR_VERSION;
}

const char *regrsa_status_message(regrsa_status status)
{
    static const char *const messages[] = {
        [REGRSA_OK] = "success",
        [REGRSA_ERR_ARGUMENT] = "invalid argument",
        [REGRSA_ERR_BUFFER] = "output buffer too small",
        [REGRSA_ERR_MEMORY] = "out of memory",
        [REGRSA_ERR_SYSTEM] = "system failure",
        [REGRSA_ERR_NOT_FOUND] = "no such file",
        [REGRSA_ERR_EXISTS] = "file exists",
        [REGRSA_ERR_PERMISSION] = "permission denied",
        [REGRSA_ERR_FORMAT] = "malformed file",
        [REGRSA_ERR_NOT_SEALED] = "not a sealed key",
        [REGRSA_ERR_UNSUPPORTED] = "not supported",
        [REGRSA_ERR_LIMIT] = "outside the supported limits",
        [REGRSA_ERR_NO_PASSPHRASE] = "no passphrase given",
        [REGRSA_ERR_PASSPHRASE] = "wrong passphrase",
        [REGRSA_ERR_WRONG_VAULT] = "key from another vault",
        [REGRSA_ERR_ALTERED] = "sealed key altered",
        [REGRSA_ERR_LOCKED] = "locked: run regrsa unlock",
        [REGRSA_ERR_NO_DEVICE] = "kernel module not loaded",
        [REGRSA_ERR_CPU] = "CPU not supported",
        [REGRSA_ERR_INPUT] = "invalid input",
        [REGRSA_ERR_KEY_USAGE] = "forbidden by the key's restrictions",
        [REGRSA_ERR_DECRYPT] = "decryption failed",
        [REGRSA_ERR_FAULT] = "result failed its check",
        [REGRSA_ERR_BUSY] = "busy",
        [REGRSA_ERR_CANCELLED] = "cancelled",
        [REGRSA_ERR_NO_AGENT] = "agent not available",
    };

    return PHRASE(messages, status, "unknown status");
}

const char *regrsa_lock_reason_message(regrsa_lock_reason reason)
{
    static const char *const messages[] = {
        [REGRSA_UNLOCKED] = "unlocked",
        [REGRSA_LOCKED_AT_START] = "no passphrase has been given yet",
        [REGRSA_LOCKED_BY_REQUEST] = "locked on request",
        [REGRSA_LOCKED_BY_SUSPEND] = "the machine was suspended or hibernated",
        [REGRSA_LOCKED_KEY_LOST] = "the CPUs lost the master key",
        [REGRSA_LOCKED_OTHER] = "see the kernel's log",
        [REGRSA_LOCKED_BY_FAULTS] = "too many results failed their check",
    };

    return PHRASE(messages, reason, messages[REGRSA_LOCKED_OTHER]);
}

regrsa_status rr_report(enum rr_status status)
{
    switch (status) {
    case RR_OK:
        return REGRSA_OK;
    case RR_ERR_RANGE:
        return rr_fail(REGRSA_ERR_INPUT, RR_RSA_OUT_OF_RANGE);
    case RR_ERR_NO_KEY:
        return rr_fail_hint(REGRSA_ERR_LOCKED, "run \"regrsa unlock\"",
                            "the master key is not available: regrsa is locked");
    case RR_ERR_TAG:
        return rr_fail_hint(REGRSA_ERR_ALTERED, RR_HINT_RESTORE,
                            "the sealed key was altered or damaged: it fails authentication");
    case RR_ERR_BUSY:
        return rr_fail_hint(REGRSA_ERR_BUSY, "lower the profiler's sampling rate, and retry",
                            "the operation was interrupted too often to finish");
    case RR_ERR_INTERRUPTED:
        return rr_fail(REGRSA_ERR_CANCELLED, "a signal ended the operation");
    case RR_ERR_REQUEST:
        return rr_fail(REGRSA_ERR_INPUT, "the key has no such operation, or a length is wrong");
    case RR_ERR_RANDOM:
        return rr_fail(REGRSA_ERR_SYSTEM, "the kernel gave no random bytes");
    default:
        return rr_fail_hint(REGRSA_ERR_FAULT, "if this recurs, suspect the CPU or the memory",
                            "the result failed its check, and was withheld");
    }
}
