/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the agent and the library share, beyond regrsa_agent.h. */
#ifndef RR_PRIVATE_AGENT_H
#define RR_PRIVATE_AGENT_H

#include <regrsa.h>

/* While it unlocks at its start, an agent holds a socket at its own path with this added. */
#define RR_AGENT_STARTING_SUFFIX ".starting"

/*
 * The results that failed their check in this thread's operations since it last asked. A second
 * attempt may have hidden them, so no status shows them.
 */
REGRSA_API unsigned int regrsa_take_thread_faults(void);

#endif
