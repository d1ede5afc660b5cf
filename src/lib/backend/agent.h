// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The backend whose master key is in another process, "regrsa agent". */
#ifndef RR_AGENT_BACKEND_H
#define RR_AGENT_BACKEND_H

#include "backend.h"

#include <regrsa_agent.h>

extern const struct rr_backend rr_agent_backend;

/* Succeeds if the agent answers, locked or not. Fills in an `info` that starts as zeros. */
regrsa_status rr_agent_open(void **state, const char *socket_path, regrsa_info *info);

regrsa_status rr_agent_key_counts(void *state, regrsa_key_counts *counts, size_t capacity,
                                  size_t *count, uint32_t first);

#endif
