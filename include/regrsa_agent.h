/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The agent's protocol, and the functions that an agent is built on.
 * A program that only uses keys through an agent needs nothing but regrsa.h.
 *
 * 1. The agent's socket is a Unix datagram socket. A client connects to it once, while it may.
 * 2. For each connection it makes a SOCK_SEQPACKET pair, and passes one end through the socket with
 *    SCM_RIGHTS. So it needs no path and no privilege to connect again, after a fork or a restart.
 * 3. When its turn comes, the agent greets it on that pair with an empty reply, or with a refusal.
 * 4. Each request then gets one reply. A request carries the whole sealed key, so the agent keeps
 *    nothing for a client, and using a key takes both the socket and the key's file.
 *
 * The agent may close the pair between requests; the client then makes another. It also closes it
 * after a malformed or oversized request, and if unread replies fill the socket's buffer. While it
 * unlocks itself at its start, it holds the socket PATH.starting, which tells clients to wait.
 *
 * After the agent grants an unlock, the client sends one message of 64 bytes: the master key, the
 * vault's id and the key's check value. The agent replies once more, and closes the connection.
 * A key to seal comes in a memfd, which the client overwrites afterwards.
 *
 * Integers are in the machine's byte order. Later versions only add requests and flags.
 */
#ifndef REGRSA_AGENT_H
#define REGRSA_AGENT_H

#include "regrsa.h"

#ifdef __cplusplus
extern "C" {
#endif

#define REGRSA_AGENT_MAX_MESSAGE 4096
#define REGRSA_AGENT_MAX_SIGN_INPUT 3072 /* a longer one is passed in a memfd */
#define REGRSA_AGENT_REJECTION_KEY_SIZE 32
#define REGRSA_AGENT_KEY_ID_SIZE 16 /* a sealed key ends in this many bytes that no other has */

/*
 * A *knock* is a datagram to the agent's socket that holds only this uint32_t, and passes one end
 * of a SOCK_SEQPACKET pair: the *channel*. The agent sends one reply on it, then one to each
 * request.
 */
#define REGRSA_AGENT_KNOCK 0x31415252U

typedef enum regrsa_agent_request_type {
    REGRSA_AGENT_STATUS = 1,  /* gives a regrsa_info */
    REGRSA_AGENT_LOAD = 2,    /* takes a sealed key; checks it, and keeps nothing */
    REGRSA_AGENT_PRIVATE = 3, /* takes a sealed key and an input; gives the output */
    REGRSA_AGENT_PRIVATE_WITH_REJECTION_KEY = 4, /* ... followed by the per-message key */
    REGRSA_AGENT_LOCK = 5,
    REGRSA_AGENT_UNLOCK = 6,     /* if it is granted, the master key follows, then a last reply */
    REGRSA_AGENT_KEY_COUNTS = 7, /* gives the regrsa_key_counts from `first` on that fit */
    REGRSA_AGENT_SEAL = 15,      /* as REGRSA_IOC_SEAL, with the clear key in a memfd */
    REGRSA_AGENT_SIGN = 16,    /* takes a sealed key on a curve and an input; gives the signature */
    REGRSA_AGENT_GENERATE = 17 /* takes a regrsa_key_type in `first`; gives a new sealed key */
} regrsa_agent_request_type;

/* The bytes inside the sealed key's armour follow, then the input. Unused fields are 0. */
typedef struct regrsa_agent_request {
    uint32_t type;
    uint32_t sealed_size;
    uint32_t input_size;
    uint32_t first;
} regrsa_agent_request;

/* The result follows; after a failure, its detail and its hint, each terminated. */
typedef struct regrsa_agent_reply {
    uint32_t status; /* a regrsa_status */
    uint32_t reserved;
} regrsa_agent_reply;

/* How one key has been used since the agent started. */
typedef struct regrsa_key_counts {
    uint64_t loads;
    uint64_t operations;
    uint64_t refusals;
    uint64_t faults;
    char fingerprint[72]; /* as regrsa_public_key_fingerprint() gives it */
} regrsa_key_counts;

/**
 * Ask the agent behind `vault` about the keys that it has seen, oldest first, from number `first`.
 * `count` receives the number stored, which is 0 only past the last. With another backend this is
 * REGRSA_ERR_UNSUPPORTED.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_agent_key_counts(const regrsa_vault *vault,
                                                                   regrsa_key_counts *counts,
                                                                   size_t counts_cap, size_t *count,
                                                                   uint32_t first);

/* ---- For an agent. `sealed` is what a request carries, and may be anything. ------------------ */

/** Check a key as regrsa_key_load() does. With a NULL `vault`, check only its form. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_agent_check(const regrsa_vault *vault,
                                                              const uint8_t *sealed,
                                                              size_t sealed_len);

/**
 * Do what regrsa_private_raw() does, whatever the key's usage: as with the device, the client pads.
 *
 * out            Receives `in_len` bytes.
 * rejection_key  NULL, or receives implicit rejection's per-message key.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_agent_private(
    const regrsa_vault *vault, uint8_t *out, uint8_t rejection_key[REGRSA_AGENT_REJECTION_KEY_SIZE],
    const uint8_t *sealed, size_t sealed_len, const uint8_t *in, size_t in_len);

/**
 * Wait for the master key that follows a granted REGRSA_AGENT_UNLOCK, and open a vault with it on
 * the process backend. Read nothing more from `channel`: after a failure the key may still be
 * there.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_agent_receive_vault(regrsa_vault **vault,
                                                                      const regrsa_config *config,
                                                                      int channel);

#ifdef __cplusplus
}
#endif

#endif
