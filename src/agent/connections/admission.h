/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Which channels are served, which wait their turn, and which are closed to make room. A channel
 * that waits costs a descriptor but no thread, and never holds up the thread that accepts.
 */
#ifndef RR_ADMISSION_H
#define RR_ADMISSION_H

#include "agent/request.h"
#include "clients.h"

#include <stdatomic.h>
#include <sys/queue.h>

enum {
    RR_OPERATOR_RESERVE = 4,   /* channels past the limits, so that root can always lock */
    RR_REFUSAL_ALLOWANCE = 16, /* with the queue full, this many are opened to say so */
};

struct rr_accepted {
    struct rr_connection connection; /* its channel may be any descriptor at all */
    struct rr_client *client;
    regrsa_status refusal_status;
    const char *refusal; /* NULL, or why the client is only to be turned away */

    /* The rest is admission.c's. */
    TAILQ_ENTRY(rr_accepted) link;
    struct rr_user *user;
    bool is_operator, is_past_queue;
    atomic_int_least64_t idle_since;
};

/* ---- For the accepting thread ---- */

/* Returns a descriptor that is readable when rr_admission_run() is due, or -1. */
int rr_admission_start(unsigned int channels, unsigned int queue_length);

/*
 * A place for the sender's channel, which then goes to one of the next two functions. NULL, with
 * the reason in *refusal, if it may not even be told why there is none.
 */
struct rr_accepted *rr_admission_reserve(const struct ucred *sender, const char **refusal);
void rr_admission_enqueue(struct rr_accepted *accepted);
void rr_admission_cancel(struct rr_accepted *accepted);

/* Starts and closes what it can. Returns the milliseconds until it is next due, or -1. */
int rr_admission_run(void);

/* ---- For a channel's thread ---- */

/* From now on the channel may be shut for reading. What has been sent by then still arrives. */
void rr_admission_set_idle(struct rr_accepted *accepted, bool is_new);

/* Returns false if it has been shut. */
bool rr_admission_set_busy(struct rr_accepted *accepted);

/* Whether another channel is waiting for this one's place. */
bool rr_admission_is_wanted(const struct rr_accepted *accepted);

/* Closes the channel, and frees `accepted`. */
void rr_admission_end(struct rr_accepted *accepted);

#endif
