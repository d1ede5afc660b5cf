// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The two ends of "regrsa unlock --host". They exchange lines through a remote shell. */
#ifndef RR_CLI_REMOTE_H
#define RR_CLI_REMOTE_H

#include "lib/private/remote.h"

struct rr_hosts {
    const char *const *names;
    size_t count;
    const char *rsh;      /* in the shell's syntax */
    unsigned int timeout; /* for each host, in seconds */
    size_t failures;
};

/* Takes a struct rr_hosts. Prints a line for each host, and counts those that fail. */
regrsa_use_sender_fn rr_unlock_hosts;

/* Talks to the sender on standard input and output. Reports its failure. */
bool rr_receive_unlock(const regrsa_config *config);

#endif
