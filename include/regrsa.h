/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * regrsa: signing and decryption with every secret in CPU registers.
 *
 * A *vault* is a file that holds a master key under a passphrase. A *sealed key* is a file that
 * holds a private key under that master key. Open the vault, load the key, then sign or decrypt.
 *
 * Rules for every function, unless it says otherwise:
 *
 * - Arguments come in the order handle, outputs, inputs; each length follows its buffer.
 * - No pointer may be NULL, except a buffer of length 0 and a `const regrsa_config *`, for which
 *   NULL means the defaults. A NULL that is not allowed gives REGRSA_ERR_ARGUMENT from a function
 *   that returns a status, and is undefined elsewhere.
 * - Besides the statuses that it lists, it may give REGRSA_ERR_MEMORY or REGRSA_ERR_SYSTEM.
 * - On failure a handle output is set to NULL, and other outputs are untouched.
 * - An output buffer may overlap an input buffer.
 * - Integers in buffers are big-endian.
 * - Threads may share whatever is passed as const, without a lock. Handles stay valid in a forked
 *   child, whatever the parent does with its own.
 * - No function may be called from a signal handler.
 * - It leaves errno as it was, is no cancellation point, and fits in a stack of 32 KiB.
 * - An unknown flag is refused.
 *
 * An operation borrows 32 KiB of heap, and on the process backend blocks the thread's signals
 * during each of its short steps. A child may be forked while another thread opens a vault, and can
 * then open one itself. Once loaded, the shared library stays loaded: it holds a libcrypto context
 * of its own, and one of the process's 15 protection keys.
 *
 * Later versions only add: functions, flags, enumerators, and fields at the end of regrsa_info.
 * Treat a status that you do not know as a failure.
 */
#ifndef REGRSA_H
#define REGRSA_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define REGRSA_API __attribute__((visibility("default")))
#define REGRSA_MUST_CHECK __attribute__((warn_unused_result))
#else
#define REGRSA_API
#define REGRSA_MUST_CHECK
#endif

#define REGRSA_VERSION_MAJOR 1
#define REGRSA_VERSION_MINOR 2

#define REGRSA_DEFAULT_VAULT "/etc/regrsa/vault"
#define REGRSA_DEFAULT_SOCKET "/run/regrsa/agent.sock"
#define REGRSA_DEFAULT_KEYS "/etc/regrsa"
#define REGRSA_DEFAULT_CONF "/etc/regrsa/regrsa.conf"
#define REGRSA_DEVICE "/dev/regrsa"
#define REGRSA_SEALED_KEY_LABEL "REGRSA SEALED KEY"

#define REGRSA_MIN_BITS 1024
#define REGRSA_MAX_BITS 4096
#define REGRSA_MAX_KEY_SIZE 512      /* bytes in the longest signature or ciphertext */
#define REGRSA_MAX_ENCODED_SIZE 8192 /* holds any sealed, exported or encoded key */
#define REGRSA_MAX_FILE_SIZE 1048576 /* longer vaults and key files are refused */
#define REGRSA_MAX_PASSPHRASE_SIZE 1024
#define REGRSA_VAULT_ID_SIZE 16
#define REGRSA_VAULT_ID_TEXT_SIZE 33 /* with its terminator, like the next */
#define REGRSA_FINGERPRINT_SIZE 65
#define REGRSA_MAX_SETTINGS 32 /* no version has more */
#define REGRSA_PREMASTER_SIZE 48
#define REGRSA_DEFAULT_KDF_MIB 256
#define REGRSA_MAX_KDF_MIB 4096

/** The version of the library in use, such as "1.2.0". */
REGRSA_API const char *regrsa_version(void);

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum regrsa_status {
    REGRSA_OK = 0,
    REGRSA_ERR_ARGUMENT = 1,       /* an argument or a setting is invalid */
    REGRSA_ERR_BUFFER = 2,         /* an output buffer is too small */
    REGRSA_ERR_MEMORY = 3,         /* out of memory, or of lockable memory */
    REGRSA_ERR_SYSTEM = 4,         /* a system call or libcrypto failed */
    REGRSA_ERR_NOT_FOUND = 5,      /* a file does not exist */
    REGRSA_ERR_EXISTS = 6,         /* a file exists, and was not replaced */
    REGRSA_ERR_PERMISSION = 7,     /* a file, the device or a request is forbidden */
    REGRSA_ERR_FORMAT = 8,         /* a file is truncated, malformed or inconsistent */
    REGRSA_ERR_NOT_SEALED = 9,     /* the data holds no sealed key at all */
    REGRSA_ERR_UNSUPPORTED = 10,   /* a kind of key, or a version, that regrsa does not handle */
    REGRSA_ERR_LIMIT = 11,         /* a size or a count is outside its stated limit */
    REGRSA_ERR_NO_PASSPHRASE = 12, /* a passphrase is needed, and none was given */
    REGRSA_ERR_PASSPHRASE = 13,    /* the passphrase is wrong */
    REGRSA_ERR_WRONG_VAULT = 14,   /* the key belongs to another vault */
    REGRSA_ERR_ALTERED = 15,       /* the sealed key failed authentication */
    REGRSA_ERR_LOCKED = 16,        /* there is no master key; unlock and retry */
    REGRSA_ERR_NO_DEVICE = 17,     /* the kernel backend is needed, and the module is not loaded */
    REGRSA_ERR_CPU = 18,           /* the CPU lacks an instruction that the engine needs */
    REGRSA_ERR_INPUT = 19,         /* the input has the wrong length, or is not below the modulus */
    REGRSA_ERR_KEY_USAGE = 20,     /* an RSA-PSS key's restrictions forbid the operation */
    REGRSA_ERR_DECRYPT = 21,       /* decryption failed; by design, no more is said */
    REGRSA_ERR_FAULT = 22,         /* the result failed its check, and was withheld */
    REGRSA_ERR_BUSY = 23,          /* something that regrsa needs is in use; a retry may succeed */
    REGRSA_ERR_CANCELLED = 24,     /* a callback or a signal ended the call */
    REGRSA_ERR_NO_AGENT = 25       /* the agent is not running, or does not answer */
} regrsa_status;

/** A fixed phrase for a status; never NULL. */
REGRSA_API const char *regrsa_status_message(regrsa_status status);

/**
 * The cause of the calling thread's latest failure, and its remedy ("" if none is known). Each is
 * one line of UTF-8 without control characters, valid until the thread's next call that returns a
 * status. Neither holds anything secret. The wording may change; programs should test the status.
 */
REGRSA_API const char *regrsa_error_detail(void);
REGRSA_API const char *regrsa_error_hint(void);

/**
 * Make any text safe for a terminal or a log, whatever the locale. Each byte of invalid UTF-8, of a
 * control character, or of one that breaks a line or changes the text's direction becomes \xNN.
 *
 * Like snprintf(), terminates `out` unless `out_cap` is 0, and returns the whole result's length.
 * It never cuts a character in two. The buffers must not overlap.
 */
REGRSA_API size_t regrsa_clean_text(char *out, size_t out_cap, const char *text);

/** Write a vault's id in hex, as messages show it. Returns `text`. */
REGRSA_API const char *regrsa_vault_id_text(char text[REGRSA_VAULT_ID_TEXT_SIZE],
                                            const uint8_t id[REGRSA_VAULT_ID_SIZE]);

/* ---- Settings -------------------------------------------------------------------------------- */

typedef struct regrsa_config regrsa_config;

/*
 * Each setting is text. One that is not set comes from its environment variable (read with
 * secure_getenv; an empty one is ignored), failing that from the file REGRSA_DEFAULT_CONF or the
 * one that the variable REGRSA_CONF names, and failing that from its default. A process reads that
 * file once; while it is malformed or unreadable, every call that acts on a setting fails.
 *
 * The backend "auto" is "kernel" if REGRSA_DEVICE opens. Failing that it is "agent" if a socket is
 * named or the default one's directory exists, unless the caller or the environment gave a vault or
 * its passphrase and only a lower source gave the socket. Failing that it is "kernel" if the module
 * is loaded or set to load at boot, and else "process".
 *
 * A call that takes a passphrase or the master key makes the process undumpable (PR_SET_DUMPABLE),
 * and each later operation of the process backend does so again, unless core dumps are allowed.
 *
 * The agent runs one engine, and the module may be loaded with one only. To name another is then an
 * error.
 */
typedef enum regrsa_setting {
    REGRSA_SETTING_VAULT = 1,           /* a path; REGRSA_DEFAULT_VAULT */
    REGRSA_SETTING_PASSPHRASE_FILE = 2, /* the vault's; no default */
    REGRSA_SETTING_BACKEND = 3,         /* "auto" (default), or a regrsa_backend_name() */
    REGRSA_SETTING_ENGINE = 4,          /* "auto" (default), or a regrsa_engine_name() */
    REGRSA_SETTING_SOCKET = 5,          /* the agent's; REGRSA_DEFAULT_SOCKET */
    REGRSA_SETTING_KEYS = 6,            /* the key directory; REGRSA_DEFAULT_KEYS */
    REGRSA_SETTING_MEMFD_SECRET = 7,    /* "auto" (default), or "required" by the process backend */
    REGRSA_SETTING_CORE_DUMPS = 8,      /* "forbid" (default), or "allow" */
    REGRSA_SETTING_INIT_ON_FREE = 9,    /* "required" (default), or "optional" */
    REGRSA_SETTING_TCTI = 10            /* the command's TPM, in tpm2-tss's syntax */
} regrsa_setting;

typedef struct regrsa_setting_info {
    regrsa_setting id;
    int is_path;
    const char *name;     /* of its option, and of its line in a configuration file */
    const char *variable; /* in the environment */
    const char *fallback; /* its default, or NULL */
    const char *value;    /* what a usage message calls its value, such as "FILE" */
    const char *help;     /* a phrase of at most 50 columns */
} regrsa_setting_info;

/** The description of setting number `index`, counting from 0; NULL past the last. */
REGRSA_API const regrsa_setting_info *regrsa_setting_at(size_t index);

/* What a passphrase is for. */
typedef enum regrsa_passphrase_role {
    REGRSA_PASSPHRASE_VAULT = 1,    /* the vault's, also when the vault is created */
    REGRSA_PASSPHRASE_NEW = 2,      /* the one that replaces the vault's */
    REGRSA_PASSPHRASE_KEY_FILE = 3, /* that of an encrypted file being imported */
    REGRSA_PASSPHRASE_EXPORT = 4    /* the one that will encrypt an exported key */
} regrsa_passphrase_role;

/**
 * Supplies a passphrase, on the calling thread and only when one is needed.
 *
 * buffer   Receives the passphrase, with no terminator. The library wipes it; read straight into
 *          it, and no other copy exists.
 * length   Receives the passphrase's length, at most `capacity`.
 * is_new   Nonzero if the passphrase is being chosen, so that a prompt should ask twice.
 *
 * Any status but REGRSA_OK ends the library call with that status.
 *
 * Callbacks run on the caller's stack, of which the library then wipes the first 16 KiB that they
 * could use. They must return: no longjmp, exception or thread cancellation.
 */
typedef regrsa_status regrsa_passphrase_fn(void *user, char *buffer, size_t capacity,
                                           size_t *length, regrsa_passphrase_role role, int is_new);

/** Make a configuration with nothing set. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_config_new(regrsa_config **config);

/** Free a configuration, or do nothing given NULL. No other handle depends on it. */
REGRSA_API void regrsa_config_free(regrsa_config *config);

/** Copy `value` into a setting; NULL unsets it. An unknown value is REGRSA_ERR_ARGUMENT. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_config_set(regrsa_config *config,
                                                             regrsa_setting setting,
                                                             const char *value);

/** The value in effect, or NULL if there is none. Valid until that value's source changes. */
REGRSA_API const char *regrsa_config_get(const regrsa_config *config, regrsa_setting setting);

/* Each overrides those before it. */
typedef enum regrsa_source {
    REGRSA_SOURCE_DEFAULT = 0,
    REGRSA_SOURCE_FILE = 1,
    REGRSA_SOURCE_ENVIRONMENT = 2,
    REGRSA_SOURCE_CALLER = 3 /* regrsa_config_set() */
} regrsa_source;

/** Where the value in effect comes from. */
REGRSA_API regrsa_source regrsa_config_source(const regrsa_config *config, regrsa_setting setting);

typedef enum regrsa_backend {
    REGRSA_BACKEND_KERNEL = 1,
    REGRSA_BACKEND_PROCESS = 2,
    REGRSA_BACKEND_AGENT = 3
} regrsa_backend;

/** A backend's name as a setting's value; NULL for an unknown backend. */
REGRSA_API const char *regrsa_backend_name(regrsa_backend backend);

/** The backend that the settings select now. Only REGRSA_BACKEND_PROCESS needs a passphrase. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_config_backend(const regrsa_config *config,
                                                                 regrsa_backend *backend);

/*
 * A passphrase comes from the first of these that is set: its role's bytes, its role's file, the
 * callback. With none, a call that needs it gives REGRSA_ERR_NO_PASSPHRASE. A new passphrase must
 * not be empty.
 */

/**
 * Use these bytes as a passphrase; NULL unsets them. They are borrowed, never kept: they must stay
 * valid while calls use `config`, and wiping them is up to you.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_config_set_passphrase(regrsa_config *config,
                                                                        regrsa_passphrase_role role,
                                                                        const char *passphrase,
                                                                        size_t length);

/**
 * Read a passphrase from this file or pipe when it is needed; NULL unsets it. "-" is standard
 * input. A UTF-8 BOM and one trailing LF or CRLF are dropped. For REGRSA_PASSPHRASE_VAULT this sets
 * REGRSA_SETTING_PASSPHRASE_FILE.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_config_set_passphrase_file(
    regrsa_config *config, regrsa_passphrase_role role, const char *path);

/** Ask `callback` for any other passphrase; NULL unsets it. `user` may be NULL. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_config_set_passphrase_callback(
    regrsa_config *config, regrsa_passphrase_fn *callback, void *user);

/* ---- Vaults ---------------------------------------------------------------------------------- */

typedef struct regrsa_vault regrsa_vault;

/**
 * Create the vault file, with a new random master key, and its directory if that is missing.
 * Losing this file or its passphrase loses every key sealed under it.
 *
 * kdf_mib  Argon2id's memory, 1 to REGRSA_MAX_KDF_MIB; 0 means REGRSA_DEFAULT_KDF_MIB.
 *
 * Never replaces a file: REGRSA_ERR_EXISTS, before a passphrase is asked for.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_vault_create(const regrsa_config *config,
                                                               uint32_t kdf_mib);

/**
 * Rewrite the vault file under REGRSA_PASSPHRASE_NEW; sealed keys stay valid. However the call
 * ends, the file opens with the old passphrase or the new one. A `kdf_mib` of 0 keeps the present
 * cost. Of two calls that overlap, one gives REGRSA_ERR_BUSY. Where the vault has several slots,
 * this changes the one that the passphrase opens; a recovery key resets the only passphrase.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status
regrsa_vault_change_passphrase(const regrsa_config *config, uint32_t kdf_mib);

/** Read the vault file's id, which a rotation changes. Needs no passphrase. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_vault_read_id(const regrsa_config *config,
                                                                uint8_t id[REGRSA_VAULT_ID_SIZE]);

/**
 * Open a vault, to load keys from.
 *
 * The process backend reads the vault file and needs its passphrase; this is slow by design, so do
 * it once. The kernel and agent backends need neither: each stands for whichever vault it is
 * unlocked with, and opens while it is locked.
 *
 * Besides the errors of a file, returns:
 *   REGRSA_ERR_PASSPHRASE  The passphrase is wrong.
 *   REGRSA_ERR_CPU         This CPU cannot run the engine.
 *   REGRSA_ERR_NO_DEVICE   The kernel backend was named, and the module is not loaded.
 *   REGRSA_ERR_NO_AGENT    The agent is not running, or does not answer.
 *   REGRSA_ERR_PERMISSION  The device or the agent's socket is not open to this user.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_vault_open(regrsa_vault **vault,
                                                             const regrsa_config *config);

/**
 * The same, but share the vault with every caller in this process whose settings agree, so that
 * the passphrase is asked for once. Close it as any other. A passphrase that was lent with
 * regrsa_config_set_passphrase() is always checked, and its vault is never shared.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_vault_open_shared(regrsa_vault **vault,
                                                                    const regrsa_config *config);

/**
 * Give up the handle, or do nothing given NULL. Keys loaded from the vault keep working; the
 * process backend's master key goes with the last of them.
 */
REGRSA_API void regrsa_vault_close(regrsa_vault *vault);

/* ---- The device, the agent, and the state of a backend --------------------------------------- */

/**
 * Who the next two functions address: the backend setting if that is "kernel" or "agent". Otherwise
 * the agent if there is no device, and a socket is named or the default one's directory exists;
 * otherwise the kernel. Where the agent uses the device, they go on to the device.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_config_holder(const regrsa_config *config,
                                                                regrsa_backend *holder);

/**
 * Give the vault's master key to the kernel module or the agent. Needs the passphrase; the module
 * also needs CAP_SYS_ADMIN, and the agent root or its own user. Keys that were loaded while it was
 * locked start to work.
 *
 * Returns REGRSA_OK, the errors of regrsa_vault_open(), or:
 *   REGRSA_ERR_WRONG_VAULT  It is unlocked with another vault; lock it first.
 *   REGRSA_ERR_BUSY         The debug registers are in use, or the machine is suspending.
 *   REGRSA_ERR_UNSUPPORTED  The key is for the module, the passphrase is in a file or a pipe, and
 *                           the kernel does not wipe freed memory: REGRSA_SETTING_INIT_ON_FREE.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_unlock(const regrsa_config *config);

/** Make the kernel module or the agent wipe its master key. Needs the same privilege. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_lock(const regrsa_config *config);

typedef enum regrsa_lock_reason {
    REGRSA_UNLOCKED = 0,
    REGRSA_LOCKED_AT_START = 1,   /* no passphrase has been given yet */
    REGRSA_LOCKED_BY_REQUEST = 2, /* regrsa_lock() */
    REGRSA_LOCKED_BY_SUSPEND = 3, /* the machine was suspended or hibernated */
    REGRSA_LOCKED_KEY_LOST = 4,   /* the CPUs no longer held the master key */
    REGRSA_LOCKED_OTHER = 5,
    REGRSA_LOCKED_BY_FAULTS = 6 /* too many results failed their check in a short time */
} regrsa_lock_reason;

/** A fixed phrase for a lock reason; never NULL. */
REGRSA_API const char *regrsa_lock_reason_message(regrsa_lock_reason reason);

#define REGRSA_INFO_VAULT_ID 0x1U       /* vault_id is valid */
#define REGRSA_INFO_MEMFD_SECRET 0x2U   /* the master key's page is hidden from /proc/PID/mem */
#define REGRSA_INFO_PROTECTION_KEY 0x4U /* a protection key closes that page outside steps */
/* Some CPUs, such as those added since the unlock, pass their work to others. Unlock again. */
#define REGRSA_INFO_CPUS_WITHOUT_KEY 0x8U
/* The process backend is in use, and the module is loaded, but REGRSA_DEVICE is hidden. */
#define REGRSA_INFO_DEVICE_HIDDEN 0x10U
#define REGRSA_INFO_AGENT_ON_KERNEL 0x20U /* the agent's own backend is the kernel's */

typedef struct regrsa_info {
    uint32_t backend;     /* a regrsa_backend */
    uint32_t lock_reason; /* a regrsa_lock_reason */
    uint32_t flags;       /* REGRSA_INFO_* */
    uint32_t reserved;
    char engine[16]; /* its name, terminated */
    uint8_t vault_id[REGRSA_VAULT_ID_SIZE];
    /* Since the module was loaded, the agent started, or this process opened the vault: */
    uint64_t operations; /* private operations completed */
    uint64_t restarts;   /* steps that were abandoned and run again */
    uint64_t faults;     /* results that failed their check; a second attempt may have succeeded */
} regrsa_info;

/**
 * Describe the backend that `config` selects, without a passphrase or a vault file. The process
 * backend is reported as REGRSA_LOCKED_AT_START, with the protections that it would have.
 *
 * info_size  sizeof(regrsa_info). Fields that this library does not know are set to 0.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_backend_info(const regrsa_config *config,
                                                               regrsa_info *info, size_t info_size);

/** The same, for an open vault. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_vault_info(const regrsa_vault *vault,
                                                             regrsa_info *info, size_t info_size);

/** The name of the library's engine number `index`, fastest first; NULL past the last. */
REGRSA_API const char *regrsa_engine_name(size_t index);

/**
 * REGRSA_OK if this CPU can run the named engine (or "auto"), else REGRSA_ERR_CPU. An unknown name
 * is REGRSA_ERR_ARGUMENT.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_engine_check(const char *name);

/* ---- Hashes ---------------------------------------------------------------------------------- */

/* Sealed keys store these numbers. */
typedef enum regrsa_hash {
    REGRSA_HASH_SHA1 = 1,
    REGRSA_HASH_SHA224 = 2,
    REGRSA_HASH_SHA256 = 3,
    REGRSA_HASH_SHA384 = 4,
    REGRSA_HASH_SHA512 = 5,
    REGRSA_HASH_SHA512_224 = 6,
    REGRSA_HASH_SHA512_256 = 7,
    REGRSA_HASH_SHA3_224 = 8,
    REGRSA_HASH_SHA3_256 = 9,
    REGRSA_HASH_SHA3_384 = 10,
    REGRSA_HASH_SHA3_512 = 11,
    REGRSA_HASH_MD5_SHA1 = 12 /* TLS 1.0 and 1.1; for regrsa_sign_pkcs1() only */
} regrsa_hash;

/** Find a hash by any of its usual names, in any case: "sha256", "SHA-256", "SHA2-256". */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_hash_from_name(regrsa_hash *hash,
                                                                 const char *name);

/** A name that OpenSSL knows too, such as "sha512-256"; NULL for an unknown hash. */
REGRSA_API const char *regrsa_hash_name(regrsa_hash hash);

/** The length of a digest in bytes; 0 for an unknown hash. */
REGRSA_API size_t regrsa_hash_size(regrsa_hash hash);

/* ---- Making and exporting sealed keys -------------------------------------------------------- */

/*
 * These three are an operator's: each reads the vault file and needs its passphrase, and has the
 * key in memory until it returns. They wipe what they touched; for what libcrypto may leave on the
 * heap, see "Secrets in memory" in the manual's C API page. If no passphrase is set, as bytes or as
 * a file, a new key is sealed through a module or an agent that is unlocked with that vault and
 * that the caller could unlock; the callback is then not asked for it.
 *
 * Each writes PEM text with no terminator. REGRSA_MAX_ENCODED_SIZE bytes are always enough.
 */

/**
 * Seal the private key in a key file, whatever its format: PKCS#1, PKCS#8, PKCS#12, SEC1 or
 * OpenSSH; PEM or DER; clear or encrypted (REGRSA_PASSPHRASE_KEY_FILE). Checks the key, and signs
 * once with the sealed result. Empties the calling thread's OpenSSL error queue.
 *
 * Returns REGRSA_OK, the errors of regrsa_vault_open(), or:
 *   REGRSA_ERR_FORMAT       Not a key file, several keys, or an inconsistent key.
 *   REGRSA_ERR_UNSUPPORTED  An unknown type or curve, no private half, or more than two primes.
 *   REGRSA_ERR_LIMIT        The file, the modulus, a prime or the exponent has the wrong size.
 *   REGRSA_ERR_FAULT        That signature failed its check, as it does if a factor is not prime.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_import(const regrsa_config *config,
                                                         uint8_t *sealed, size_t sealed_cap,
                                                         size_t *sealed_len, const uint8_t *file,
                                                         size_t file_len);

/** Called often while primes are sought; 0 to 2 are found. Return 0 to go on, else to cancel. */
typedef int regrsa_progress_fn(void *user, unsigned int primes_found);

/**
 * Generate and seal a key with e = 65537. `progress` and `user` may be NULL.
 *
 * Returns REGRSA_OK, the errors of regrsa_vault_open(), or:
 *   REGRSA_ERR_LIMIT      `bits` is odd, or is not REGRSA_MIN_BITS to REGRSA_MAX_BITS.
 *   REGRSA_ERR_CANCELLED  `progress` asked for it.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_keygen(const regrsa_config *config,
                                                         uint8_t *sealed, size_t sealed_cap,
                                                         size_t *sealed_len, unsigned int bits,
                                                         regrsa_progress_fn *progress, void *user);

#define REGRSA_EXPORT_UNENCRYPTED 0x1U

/**
 * Unseal a key into PKCS#8, encrypted under REGRSA_PASSPHRASE_EXPORT unless `flags` has
 * REGRSA_EXPORT_UNENCRYPTED. Runs on any x86-64 CPU.
 *
 * Returns REGRSA_OK, or the errors of regrsa_vault_open() and regrsa_key_load().
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_export(const regrsa_config *config, uint8_t *pem,
                                                         size_t pem_cap, size_t *pem_len,
                                                         const uint8_t *sealed, size_t sealed_len,
                                                         unsigned int flags);

/* ---- A sealed key's public half -------------------------------------------------------------- */

typedef struct regrsa_public_key regrsa_public_key;

/**
 * Read the public half of a sealed key, with no vault. Nothing authenticates it until the key is
 * loaded.
 *
 * sealed  The file's text, which may have CRLF, a BOM, indentation, and other text or PEM blocks
 *         around the key; or the bytes inside its armour.
 *
 * Returns REGRSA_OK, REGRSA_ERR_NOT_SEALED, REGRSA_ERR_FORMAT, REGRSA_ERR_LIMIT, or
 * REGRSA_ERR_UNSUPPORTED for a later version's file.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_public_key_parse(regrsa_public_key **public_key,
                                                                   const uint8_t *sealed,
                                                                   size_t sealed_len);

/** Free what regrsa_public_key_parse() made, or do nothing given NULL. */
REGRSA_API void regrsa_public_key_free(regrsa_public_key *public_key);

/** The length of the modulus in bits. */
REGRSA_API unsigned int regrsa_public_key_bits(const regrsa_public_key *public_key);

/** n and e, without leading zeros. The bytes last as long as `public_key`. */
REGRSA_API const uint8_t *regrsa_public_key_modulus(const regrsa_public_key *public_key,
                                                    size_t *length);
REGRSA_API const uint8_t *regrsa_public_key_exponent(const regrsa_public_key *public_key,
                                                     size_t *length);

/** The REGRSA_VAULT_ID_SIZE bytes that name the key's vault. They last as long as `public_key`. */
REGRSA_API const uint8_t *regrsa_public_key_vault_id(const regrsa_public_key *public_key);

typedef enum regrsa_key_usage {
    REGRSA_USAGE_ANY = 0,
    REGRSA_USAGE_PSS = 1,           /* an RSA-PSS key: regrsa_sign_pss() only */
    REGRSA_USAGE_PSS_RESTRICTED = 2 /* ... with these two hashes and at least this much salt */
} regrsa_key_usage;

/** What the key may do. The outputs, of which any may be NULL, are set only if it is restricted. */
REGRSA_API regrsa_key_usage regrsa_public_key_usage(const regrsa_public_key *public_key,
                                                    regrsa_hash *hash, regrsa_hash *mgf1_hash,
                                                    size_t *min_salt_len);

typedef enum regrsa_public_format {
    REGRSA_PUBLIC_PEM = 1, /* SubjectPublicKeyInfo, as "openssl pkey -pubout" writes it */
    REGRSA_PUBLIC_DER = 2,
    REGRSA_PUBLIC_SSH = 3 /* "ssh-rsa ...", one line and its LF; not for RSA-PSS keys */
} regrsa_public_format;

/** Encode the public key, with no terminator. REGRSA_MAX_ENCODED_SIZE bytes are always enough. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status
regrsa_public_key_encode(const regrsa_public_key *public_key, uint8_t *out, size_t out_cap,
                         size_t *out_len, regrsa_public_format format);

/** The SHA-256 of the key in REGRSA_PUBLIC_DER, in hex, terminated. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_public_key_fingerprint(
    const regrsa_public_key *public_key, char text[REGRSA_FINGERPRINT_SIZE]);

/* ---- Loaded keys ----------------------------------------------------------------------------- */

typedef struct regrsa_key regrsa_key;

/**
 * Load a sealed key, and check it against the master key. On a locked device the key loads
 * unchecked, and works once the device is unlocked with its vault.
 *
 * Returns REGRSA_OK, the errors of regrsa_public_key_parse(), or:
 *   REGRSA_ERR_WRONG_VAULT  Another vault sealed the key.
 *   REGRSA_ERR_ALTERED      The key was changed after it was sealed.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_key_load(const regrsa_vault *vault,
                                                           regrsa_key **key, const uint8_t *sealed,
                                                           size_t sealed_len);

/** The same, from a file. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_key_load_file(const regrsa_vault *vault,
                                                                regrsa_key **key, const char *path);

/** Free a key that no thread is using, or do nothing given NULL. */
REGRSA_API void regrsa_key_free(regrsa_key *key);

/** The key's public half, which lasts as long as the key. */
REGRSA_API const regrsa_public_key *regrsa_key_public(const regrsa_key *key);

/** The length in bytes of the modulus, and so of a signature or a ciphertext. */
REGRSA_API size_t regrsa_key_size(const regrsa_key *key);

/* ---- Signing and decryption ------------------------------------------------------------------ */

/*
 * None of these keeps any memory. Each returns REGRSA_OK, or:
 *   REGRSA_ERR_BUFFER     The output's capacity is too small.
 *   REGRSA_ERR_INPUT      The input's length is wrong, or it is not below the modulus.
 *   REGRSA_ERR_ARGUMENT   A hash is unknown, or the scheme does not fit in a key of this size.
 *   REGRSA_ERR_KEY_USAGE  The key's restrictions forbid this.
 *   REGRSA_ERR_LOCKED     The master key is gone; unlock and retry. The process backend gives this
 *                         only at the limit on faults; open the vault again.
 *   REGRSA_ERR_FAULT      The result failed its check and was withheld.
 *   REGRSA_ERR_NO_AGENT   The agent is away; the key works again once it is back.
 *   REGRSA_ERR_BUSY       The kernel backend was interrupted too often to finish; retry.
 * A key that was loaded while the device was locked may also give regrsa_key_load()'s errors.
 */

/**
 * Set out = in^d mod n, with no padding. Both are regrsa_key_size(key) bytes long. Unless you are
 * implementing a scheme, use one of the functions below.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_private_raw(const regrsa_key *key, uint8_t *out,
                                                              size_t out_cap, const uint8_t *in,
                                                              size_t in_len);

/** Sign a digest using RSASSA-PKCS1-v1_5. `sig` receives regrsa_key_size(key) bytes. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_sign_pkcs1(const regrsa_key *key, uint8_t *sig,
                                                             size_t sig_cap, const uint8_t *digest,
                                                             size_t digest_len, regrsa_hash hash);

/** The same without a DigestInfo: pad and sign at most regrsa_key_size(key) - 11 bytes. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_sign_pkcs1_raw(const regrsa_key *key,
                                                                 uint8_t *sig, size_t sig_cap,
                                                                 const uint8_t *data,
                                                                 size_t data_len);

#define REGRSA_SALT_DIGEST (-1)     /* as long as the digest, as TLS requires */
#define REGRSA_SALT_MAX (-2)        /* as long as fits */
#define REGRSA_SALT_DIGEST_MAX (-3) /* as long as fits, but no longer than the digest */

/**
 * Sign a digest using RSASSA-PSS with a random salt. `sig` receives regrsa_key_size(key) bytes.
 *
 * mgf1_hash  Usually the same as `hash`.
 * salt_len   A number of bytes, or a REGRSA_SALT_* value.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_sign_pss(const regrsa_key *key, uint8_t *sig,
                                                           size_t sig_cap, const uint8_t *digest,
                                                           size_t digest_len, regrsa_hash hash,
                                                           regrsa_hash mgf1_hash, int salt_len);

/*
 * Decryption removes the padding in constant time. So that a capacity reveals nothing, it must hold
 * the longest message that the scheme allows; regrsa_key_size(key) bytes always do. Bytes between
 * the message's end and that length are set to 0. As in OpenSSL, a ciphertext may lack its leading
 * zero bytes, except with OAEP.
 */

/** Decrypt using RSAES-OAEP. Every defect of the padding gives the same REGRSA_ERR_DECRYPT. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_decrypt_oaep(
    const regrsa_key *key, uint8_t *out, size_t out_cap, size_t *out_len, const uint8_t *in,
    size_t in_len, regrsa_hash hash, regrsa_hash mgf1_hash, const uint8_t *label, size_t label_len);

/* Report bad padding as REGRSA_ERR_DECRYPT. Whoever can observe that can decrypt and sign. */
#define REGRSA_PKCS1_EXPLICIT_REJECTION 0x1U

/**
 * Decrypt using RSAES-PKCS1-v1_5 with implicit rejection: bad padding gives REGRSA_OK and a
 * pseudorandom message, the same one as OpenSSL 3.2 and later give. `flags` is normally 0.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_decrypt_pkcs1(const regrsa_key *key, uint8_t *out,
                                                                size_t out_cap, size_t *out_len,
                                                                const uint8_t *in, size_t in_len,
                                                                unsigned int flags);

/**
 * Decrypt the premaster secret of TLS's RSA key exchange (RFC 5246, 7.4.7.1). Bad padding, length
 * or version gives REGRSA_OK and random bytes.
 *
 * client_version     The ClientHello's version, such as 0x0303; not 0.
 * alternate_version  Another version to accept, for clients that send the negotiated one; or 0.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_decrypt_tls_premaster(
    const regrsa_key *key, uint8_t premaster[REGRSA_PREMASTER_SIZE], const uint8_t *in,
    size_t in_len, uint16_t client_version, uint16_t alternate_version);

typedef enum regrsa_padding {
    REGRSA_PADDING_NONE = 1,
    REGRSA_PADDING_PKCS1 = 2,
    REGRSA_PADDING_PSS = 3,  /* for signing only */
    REGRSA_PADDING_OAEP = 4, /* for decryption only, like the next */
    REGRSA_PADDING_TLS_PREMASTER = 5
} regrsa_padding;

/* A padding with the arguments of its function above. Fields that it has no use for are ignored. */
typedef struct regrsa_scheme {
    regrsa_padding padding;
    regrsa_hash hash;      /* with REGRSA_PADDING_PKCS1, 0 signs without a DigestInfo */
    regrsa_hash mgf1_hash; /* 0 means `hash` */
    int salt_len;
    const uint8_t *label;
    size_t label_len;
    unsigned int flags; /* REGRSA_PKCS1_EXPLICIT_REJECTION */
    uint16_t client_version;
    uint16_t alternate_version;
} regrsa_scheme;

/**
 * Sign or decrypt with whichever function above `scheme` stands for. A padding that cannot do so is
 * REGRSA_ERR_UNSUPPORTED.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_sign(const regrsa_key *key, uint8_t *sig,
                                                       size_t sig_cap, const uint8_t *in,
                                                       size_t in_len, const regrsa_scheme *scheme);
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_decrypt(const regrsa_key *key, uint8_t *out,
                                                          size_t out_cap, size_t *out_len,
                                                          const uint8_t *in, size_t in_len,
                                                          const regrsa_scheme *scheme);

/* ---- Files ----------------------------------------------------------------------------------- */

#define REGRSA_WRITE_REPLACE 0x1U

/**
 * Write a file with mode 0600, durably, and either whole or not at all. An existing name gives
 * REGRSA_ERR_EXISTS, unless `flags` has REGRSA_WRITE_REPLACE: then a regular file is replaced,
 * through any symbolic link.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_write_file(const char *path, const uint8_t *data,
                                                             size_t data_len, unsigned int flags);

#ifdef __cplusplus
}
#endif

#endif
