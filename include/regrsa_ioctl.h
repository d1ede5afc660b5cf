/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The requests of /dev/regrsa; docs/ioctl.md describes each, with its errors.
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
#define REGRSA_IOC_LOCKED_AT_START 1
#define REGRSA_IOC_LOCKED_BY_REQUEST 2
#define REGRSA_IOC_LOCKED_BY_SUSPEND 3
#define REGRSA_IOC_LOCKED_KEY_LOST 4
#define REGRSA_IOC_LOCKED_BY_SHUTDOWN 5
#define REGRSA_IOC_LOCKED_BY_FAULTS 6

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

/* The request's `faults` is set. */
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

/* Each returns 0, but for LOAD (a positive handle) and COUNT (the number of loaded keys). */
#define REGRSA_IOC_STATUS _IOR(REGRSA_IOC_TYPE, 0, struct regrsa_ioc_status)
#define REGRSA_IOC_UNLOCK _IOW(REGRSA_IOC_TYPE, 1, struct regrsa_ioc_unlock)
#define REGRSA_IOC_LOCK _IO(REGRSA_IOC_TYPE, 2) /* the argument must be 0 */
#define REGRSA_IOC_LOAD _IOW(REGRSA_IOC_TYPE, 3, struct regrsa_ioc_load)
#define REGRSA_IOC_UNLOAD _IOW(REGRSA_IOC_TYPE, 4, struct regrsa_ioc_unload)
#define REGRSA_IOC_COUNT _IO(REGRSA_IOC_TYPE, 5) /* the argument must be 0 */
#define REGRSA_IOC_PUBLIC_KEY _IOWR(REGRSA_IOC_TYPE, 6, struct regrsa_ioc_public_key)
#define REGRSA_IOC_PRIVATE _IOW(REGRSA_IOC_TYPE, 7, struct regrsa_ioc_private)
#define REGRSA_IOC_CHOOSE_ENGINE _IOW(REGRSA_IOC_TYPE, 8, struct regrsa_ioc_engine)
#define REGRSA_IOC_CPU _IOWR(REGRSA_IOC_TYPE, 9, struct regrsa_ioc_cpu)
#define REGRSA_IOC_SEAL _IOW(REGRSA_IOC_TYPE, 11, struct regrsa_ioc_seal)
#define REGRSA_IOC_OPERATION _IOW(REGRSA_IOC_TYPE, 12, struct regrsa_ioc_operation)

#endif
