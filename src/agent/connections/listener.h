// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The agent's one named socket, through which clients pass their channels. */
#ifndef RR_LISTENER_H
#define RR_LISTENER_H

#include "agent/agent.h"

/* Whether the listener could be had now. Changes nothing. */
bool rr_listener_is_free(const struct rr_agent_options *options);

/* The socket that a service manager passed, or else a new one; -1 after a refusal. */
int rr_listener_open(const struct rr_agent_options *options);

/*
 * From the first call to the second, clients that find no socket wait for one. Only a courtesy, so
 * it reports no failure. A socket that a service manager holds makes them wait by itself.
 */
void rr_listener_mark_start(const struct rr_agent_options *options);
void rr_listener_unmark_start(void);

/* Removes the socket's name, if this process made it and it is still that socket. */
void rr_listener_remove(void);

#endif
