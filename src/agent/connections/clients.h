/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The client processes, and whose turn it is on the CPUs. */
#ifndef RR_CLIENTS_H
#define RR_CLIENTS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

struct rr_client;

/* These three are for admission.c, which holds its mutex. Each channel enters and leaves once. */
struct rr_client *rr_client_enter(const struct ucred *sender); /* NULL without memory */
void rr_client_leave(struct rr_client *client);

/* Whether it has already been asked this in the sweep over the channels that began at `sweep`. */
bool rr_client_was_seen(struct rr_client *client, int64_t sweep);

/* A process runs as many requests at once as there are CPUs, however many channels it has. */
void rr_client_begin_turn(struct rr_client *client);
void rr_client_end_turn(struct rr_client *client);

#endif
