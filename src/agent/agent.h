// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The agent: a process that holds the master key, and runs operations for others. */
#ifndef RR_AGENT_H
#define RR_AGENT_H

#include <regrsa.h>

#include <stdbool.h>
#include <sys/types.h>

enum { RR_AGENT_DEFAULT_CLIENTS = 4096, RR_AGENT_MAX_CLIENTS = 65536 };

/* Tells the operator why the agent cannot start, and returns false. `hint` may be NULL. */
typedef bool rr_refusal_fn(const char *hint, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

struct rr_agent_options {
    regrsa_config *config;
    gid_t group; /* of the socket, or -1 */
    unsigned int max_clients;
    bool log_operations;
    rr_refusal_fn *refuse;
    bool (*was_interrupted)(void); /* whether a signal came before the agent took them over */
};

/*
 * Serves until SIGTERM, or a SIGINT, SIGHUP or SIGQUIT that is not ignored, then wipes the master
 * key and ends the process. Returns only if it cannot start. The process must already be
 * undumpable.
 */
void rr_agent_run(const struct rr_agent_options *options);

#endif
