/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The requests of /dev/regrsa, which are described at the end. docs/ioctl.md has an example.
 *
 * Structures have the same layout for 32-bit and 64-bit callers, and carry pointers as __u64.
 * Every `reserved` field and unknown flag must be 0. Later versions only add requests and flags,
 * and give meaning to reserved fields. No request returns a secret.
 */
#ifndef REGRSA_IOCTL_H
#define REGRSA_IOCTL_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Additions leave this as it is: a module that lacks a request answers ENOTTY. */
#define REGRSA_IOC_ABI_VERSION 1

#define REGRSA_IOC_MAX_KEYS 1024 /* for each open file */
#define REGRSA_IOC_MASTER_KEY_SIZE 32
#define REGRSA_IOC_REJECTION_KEY_SIZE 32

/* Values of regrsa_ioc_status.lock_reason. Any but 0 means locked. */
#define REGRSA_IOC_UNLOCKED 0
#define REGRSA_IOC_LOCKED_AT_START 1 /* not yet unlocked */
#define REGRSA_IOC_LOCKED_BY_REQUEST 2
#define REGRSA_IOC_LOCKED_BY_SUSPEND 3 /* a suspend or a hibernation began */
#define REGRSA_IOC_LOCKED_KEY_LOST 4   /* every CPU's copy was overwritten, or went offline */
#define REGRSA_IOC_LOCKED_BY_SHUTDOWN 5
#define REGRSA_IOC_LOCKED_BY_FAULTS 6 /* eight results failed their check in ten minutes */

struct regrsa_ioc_status {
    __u32 abi_version;
    __u32 lock_reason;
    __u32 cpus_online;
    __u32 cpus_with_key; /* the others pass their work to these */
    char engine[16];     /* this open file's; terminated */
    __u8 vault_id[16];   /* zeros while locked */
    __u64 operations;    /* private operations completed since the module was loaded */
    __u64 restarts;      /* steps that an NMI ended, and that were run again */
    __u64 faults;        /* results that failed their check, and were withheld */
    __u64 reserved[7];
};

struct regrsa_ioc_unlock {
    __u64 master_key; /* pointer */
    __u32 master_key_size;
    __u32 flags;
    __u8 vault_id[16];
    __u8 check_value[16];
    __u64 reserved[2];
};

/* Check the key as a load would, keep nothing, and return 0. */
#define REGRSA_IOC_LOAD_CHECK_ONLY 0x1U

struct regrsa_ioc_load {
    __u64 sealed; /* pointer to the bytes inside a sealed key's PEM armour */
    __u32 sealed_size;
    __u32 flags;
    __u64 reserved[2];
};

struct regrsa_ioc_unload {
    __u32 handle;
    __u32 reserved;
};

struct regrsa_ioc_public_key {
    __u32 handle;
    __u32 flags;
    __u64 reserved[2];
    /* The rest is output. Integers are big-endian, and fill their arrays with leading zeros. */
    __u16 modulus_bits;
    __u16 pss_min_salt_size;
    __u16 usage;   /* a regrsa_key_usage */
    __u8 pss_hash; /* a regrsa_hash, like the next; the pss_* fields are 0 unless restricted */
    __u8 pss_mgf1_hash;
    __u8 vault_id[16];
    __u8 exponent[32];
    __u8 modulus[512];
};

/* Set `faults` once the operation has run, even if it failed. Modules before 1.2 answer EINVAL. */
#define REGRSA_IOC_COUNT_FAULTS 0x1U

struct regrsa_ioc_private {
    __u32 handle; /* a loaded key, or 0 to use `sealed` for this request alone */
    __u32 flags;
    __u64 sealed;             /* pointer; 0 with a handle */
    __u64 input;              /* pointer to a big-endian integer below the modulus */
    __u64 output;             /* pointer; receives input_size bytes, and may equal `input` */
    __u64 rejection_key;      /* pointer to room for implicit rejection's per-message key, or 0 */
    __u32 sealed_size;        /* 0 with a handle */
    __u32 input_size;         /* exactly the length of the modulus in bytes */
    __u32 output_size;        /* at least that */
    __u32 rejection_key_size; /* REGRSA_IOC_REJECTION_KEY_SIZE, or 0 without the pointer */
    __extension__ union {
        __u64 reserved;
        __u64 faults; /* pointer to a __u32, which counts this request's withheld results */
    };
};

/* Values of regrsa_ioc_operation.operation. */
#define REGRSA_IOC_ECDSA_SIGN 1   /* a digest gives r and s, each as wide as the curve */
#define REGRSA_IOC_ED25519_SIGN 2 /* a whole message gives its signature */
#define REGRSA_IOC_EC_GENERATE 3  /* a blank key and no input give a new sealed key */

struct regrsa_ioc_operation {
    __u32 operation;
    __u32 handle;      /* a loaded key, or 0 to use `sealed` for this request alone */
    __u64 sealed;      /* pointer; 0 with a handle */
    __u64 input;       /* pointer */
    __u64 output;      /* pointer; may equal `input` */
    __u32 sealed_size; /* 0 with a handle */
    __u32 input_size;
    __u32 output_size; /* exactly what the operation gives */
    __u32 flags;
    __u64 faults; /* as in regrsa_ioc_private */
    __u64 reserved;
};

struct regrsa_ioc_engine {
    char name[16]; /* an engine's, or "auto" for the fastest; padded with at least one zero */
    __u64 reserved[2];
};

struct regrsa_ioc_cpu {
    __u32 cpu;
    __u32 flags;
    __u64 reserved[2];
    /* The rest is output. The counts begin when the module is loaded. */
    __u32 online;
    __u32 holds_key;
    __u64 steps; /* that ran on this CPU, for itself or for another */
    __u64 restarts;
    __u64 longest_step_ns; /* interrupts are off for the length of a step */
};

/* With all three fields 0, it only asks whether the caller may seal. */
struct regrsa_ioc_seal {
    __u64
        clear; /* pointer to a sealed key's bytes, with a salt of zeros and the secrets in clear */
    __u64 sealed; /* pointer; receives `size` bytes, and may equal `clear` */
    __u32 size;
    __u32 flags;
    __u64 reserved[2];
};

#define REGRSA_IOC_TYPE 0xBB

/*
 * Each request returns 0 unless it says otherwise. Any may fail with:
 *   ENOTTY  An unknown request, or a known one with another size.
 *   EFAULT  A bad pointer.
 *   EINVAL  A wrong length, an unknown flag, or a reserved field that is not 0.
 *   ENOMEM  No memory.
 *   EAGAIN  NMIs ended one step 1,000 times in a row.
 */

/*
 * Check that a CPU still holds the master key, and describe the device. The counts cover all users.
 * An operation whose check fails is tried once more, so `faults` can grow while no request fails.
 */
#define REGRSA_IOC_STATUS _IOR(REGRSA_IOC_TYPE, 0, struct regrsa_ioc_status)

/*
 * Put the vault's unwrapped master key in each CPU's DR0-DR3. The id and the check value are the
 * vault file's. The module wipes its copy of the key; wipe yours. A repeated UNLOCK gives the key
 * to the CPUs that lack it, and a wrong key never displaces a right one.
 *   EPERM         No CAP_SYS_ADMIN.
 *   EBUSY         A debugger or a profiler holds a hardware breakpoint.
 *   EKEYREJECTED  A CPU needed the key, and it does not match the check value.
 *   EEXIST        The device is unlocked with another vault; LOCK first.
 *   EAGAIN        The machine is suspending or shutting down.
 *   EOPNOTSUPP    An SEV-ES host or guest could read the debug registers.
 */
#define REGRSA_IOC_UNLOCK _IOW(REGRSA_IOC_TYPE, 1, struct regrsa_ioc_unlock)

/*
 * Wipe the master key from every CPU; the argument must be 0. Operations under way fail with
 * ENOKEY. A locked device keeps its first reason. Fails with EPERM without CAP_SYS_ADMIN.
 */
#define REGRSA_IOC_LOCK _IO(REGRSA_IOC_TYPE, 2)

/*
 * Add a sealed key to this open file, and return a positive handle, which is not reused until all
 * 2^31 - 1 have been. A locked device checks only the key's form; every use checks the rest.
 *   EINVAL        The key is not well-formed.
 *   EOPNOTSUPP    It has a later version of the format.
 *   EKEYREJECTED  It names another vault.
 *   EBADMSG       It fails authentication.
 *   ENOSPC        The file holds REGRSA_IOC_MAX_KEYS keys.
 */
#define REGRSA_IOC_LOAD _IOW(REGRSA_IOC_TYPE, 3, struct regrsa_ioc_load)

/*
 * Remove a key; an operation that is using it still finishes. This and the next two work while the
 * device is locked, and an unknown handle gives ENOENT.
 */
#define REGRSA_IOC_UNLOAD _IOW(REGRSA_IOC_TYPE, 4, struct regrsa_ioc_unload)

/* Return the number of keys in this open file; the argument must be 0. */
#define REGRSA_IOC_COUNT _IO(REGRSA_IOC_TYPE, 5)

/*
 * Give an RSA key's public half; another type gives EINVAL. If the key was loaded while the device
 * was locked, this is not authenticated until an operation with it has succeeded.
 */
#define REGRSA_IOC_PUBLIC_KEY _IOWR(REGRSA_IOC_TYPE, 6, struct regrsa_ioc_public_key)

/*
 * Compute input^d mod n, and write nothing unless the result passes its check. Forked processes
 * share an open file, so they should pass `sealed`: one's UNLOAD would take a handle from the rest.
 * The rejection key is HMAC-SHA-256(SHA-256(d), input). Fails as LOAD does for a bad key, or with:
 *   ENOKEY  The device is locked.
 *   ENOENT  The handle is unknown.
 *   EINVAL  The key has another type.
 *   EDOM    The input is not below the modulus.
 *   EIO     The result failed its check twice, and was withheld.
 */
#define REGRSA_IOC_PRIVATE _IOW(REGRSA_IOC_TYPE, 7, struct regrsa_ioc_private)

/* Set this open file's engine, at first the fastest. One that is not offered gives ENOENT. */
#define REGRSA_IOC_CHOOSE_ENGINE _IOW(REGRSA_IOC_TYPE, 8, struct regrsa_ioc_engine)

/* Describe one CPU, as it last found itself. A number that no CPU here can have gives ENOENT. */
#define REGRSA_IOC_CPU _IOWR(REGRSA_IOC_TYPE, 9, struct regrsa_ioc_cpu)

/*
 * Seal a key, under a salt that is derived from a fresh seed and the whole key. The module wipes
 * its copies. It checks only the key's form, so try the key first: each use of an inconsistent one
 * counts toward the limit on faults. Fails with EPERM, or as PRIVATE does. No request unseals.
 */
#define REGRSA_IOC_SEAL _IOW(REGRSA_IOC_TYPE, 11, struct regrsa_ioc_seal)

/*
 * Sign with a key on a curve, or make one. The key, `faults` and the errors are as for PRIVATE.
 *   ECDSA_SIGN    A digest of 1 to 512 bytes gives r and s, big-endian: 64 or 96 bytes.
 *   ED25519_SIGN  A message of at most 16 MiB gives 64 bytes.
 *   EC_GENERATE   The key is a header with a type and the vault's id, and zeros from the salt to
 *                 its full length. Gives a new sealed key of that length. Needs CAP_SYS_ADMIN.
 */
#define REGRSA_IOC_OPERATION _IOW(REGRSA_IOC_TYPE, 12, struct regrsa_ioc_operation)

#endif
