// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "admission.h"

#include "agent/dispatch.h"
#include "agent/log.h"
#include "channel.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_REQUEST_MS = 1000,  /* a new channel keeps its place for this long */
    SPARE_CHANNEL_MS = 10000, /* after this, an idle channel stays only as its process's oldest */
    QUEUE_TICK_MS = 50,
    SWEEP_TICK_MS = 5000,
    FULL_LOG_MS = 60000,
};

enum { BUSY = 0, SHUT = -1 }; /* values of idle_since that are no time */

struct rr_user {
    LIST_ENTRY(rr_user) link;
    uid_t uid;
    unsigned int places; /* served, waiting or reserved */
    unsigned int served;
    unsigned int waiting;
    atomic_bool is_waiting; /* whether some had to, when the queue was last gone through */
    unsigned int to_close;  /* within make_room() */
};

TAILQ_HEAD(channel_list, rr_accepted);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, rr_user) users = LIST_HEAD_INITIALIZER(users);
static struct channel_list served = TAILQ_HEAD_INITIALIZER(served);
static struct channel_list queue = TAILQ_HEAD_INITIALIZER(queue);
static unsigned int served_count, waiting_count, past_queue_count;
static atomic_uint waiting_for_any; /* those that anyone's place would do for */
static unsigned int limit, user_limit, queue_limit;
static char past_limit[80], past_user_limit[80];
static int wakeup;

static int64_t now_ms(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int rr_admission_start(unsigned int channels, unsigned int queue_length)
{
    limit = channels;
    user_limit = (channels + 1) / 2;
    queue_limit = queue_length;
    (void)snprintf(past_limit, sizeof(past_limit), "the limit of %u clients is reached", limit);
    (void)snprintf(past_user_limit, sizeof(past_user_limit),
                   "the limit of %u clients for one user is reached", user_limit);
    wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return wakeup;
}

static struct rr_user *enter_user(uid_t uid)
{
    struct rr_user *user = LIST_FIRST(&users);

    while (user && user->uid != uid)
        user = LIST_NEXT(user, link);
    if (!user) {
        user = calloc(1, sizeof(*user));
        if (!user)
            return NULL;
        user->uid = uid;
        LIST_INSERT_HEAD(&users, user, link);
    }
    user->places++;
    return user;
}

static void free_place(struct rr_accepted *accepted)
{
    if (accepted->client)
        rr_client_leave(accepted->client);
    if (accepted->user && --accepted->user->places == 0) {
        LIST_REMOVE(accepted->user, link);
        free(accepted->user);
    }
    past_queue_count -= accepted->is_past_queue;
    free(accepted);
}

static unsigned int reserve_of(const struct rr_accepted *accepted)
{
    return accepted->is_operator ? RR_OPERATOR_RESERVE : 0;
}

static bool is_user_full(const struct rr_accepted *accepted)
{
    return accepted->user->served >= user_limit + reserve_of(accepted);
}

static bool has_room(const struct rr_accepted *accepted)
{
    return !is_user_full(accepted) && served_count < limit + reserve_of(accepted);
}

static const char *name_limit(const struct rr_accepted *accepted)
{
    return is_user_full(accepted) ? past_user_limit : past_limit;
}

/* One user has half of the queue. Operators have all of it, and their reserve. */
static bool may_wait(const struct rr_accepted *accepted)
{
    return waiting_count < queue_limit + reserve_of(accepted) &&
           (accepted->is_operator || accepted->user->waiting <= queue_limit / 2);
}

static bool reserve(struct rr_accepted *accepted, const struct ucred *sender, const char **refusal)
{
    accepted->is_operator = rr_is_operator(sender);
    accepted->user = enter_user(sender->uid);
    accepted->client = rr_client_enter(sender);
    if (!accepted->user || !accepted->client)
        return false;
    if (may_wait(accepted) || (has_room(accepted) && !accepted->user->waiting && !waiting_for_any))
        return true;
    accepted->refusal = *refusal = name_limit(accepted);
    accepted->refusal_status = REGRSA_ERR_LIMIT;
    accepted->is_past_queue = true;
    return ++past_queue_count <= RR_REFUSAL_ALLOWANCE;
}

struct rr_accepted *rr_admission_reserve(const struct ucred *sender, const char **refusal)
{
    struct rr_accepted *accepted = calloc(1, sizeof(*accepted));

    *refusal = "out of memory";
    pthread_mutex_lock(&mutex);
    if (accepted && !reserve(accepted, sender, refusal)) {
        free_place(accepted);
        accepted = NULL;
    }
    pthread_mutex_unlock(&mutex);
    return accepted;
}

void rr_admission_cancel(struct rr_accepted *accepted)
{
    pthread_mutex_lock(&mutex);
    free_place(accepted);
    pthread_mutex_unlock(&mutex);
}

void rr_admission_enqueue(struct rr_accepted *accepted)
{
    pthread_mutex_lock(&mutex);
    TAILQ_INSERT_TAIL(&queue, accepted, link);
    waiting_count++;
    accepted->user->waiting++;
    pthread_mutex_unlock(&mutex);
}

static bool start(struct rr_accepted *accepted)
{
    if (!rr_channel_start(accepted))
        return false;
    accepted->user->waiting--;
    TAILQ_REMOVE(&queue, accepted, link);
    waiting_count--;
    TAILQ_INSERT_TAIL(&served, accepted, link);
    served_count += !accepted->is_past_queue;
    accepted->user->served += !accepted->is_past_queue;
    return true;
}

/* Returns why the first of the rest must wait, or NULL if none does. */
static const char *start_waiting(void)
{
    const char *cause = NULL;
    bool has_threads = true;
    unsigned int for_any = 0;

    for (struct rr_accepted *accepted = TAILQ_FIRST(&queue), *next; accepted; accepted = next) {
        next = TAILQ_NEXT(accepted, link);
        if (has_threads && (accepted->is_past_queue || has_room(accepted))) {
            has_threads = start(accepted);
            if (has_threads)
                continue;
        }
        if (!cause)
            cause = has_threads ? name_limit(accepted) : "the system allows no more threads";
        for_any += !is_user_full(accepted);
    }
    waiting_for_any = for_any;
    for (struct rr_user *user = LIST_FIRST(&users); user; user = LIST_NEXT(user, link))
        user->is_waiting = user->waiting > 0;
    return cause;
}

static bool shut_if_idle_since(struct rr_accepted *accepted, int64_t latest)
{
    int_least64_t since = accepted->idle_since;

    if (since <= BUSY || since > latest ||
        !atomic_compare_exchange_strong(&accepted->idle_since, &since, SHUT))
        return false;
    shutdown(accepted->connection.channel, SHUT_RD);
    return true;
}

/* Closes an idle channel for each that waits. Its client connects again when it needs to. */
static void make_room(int64_t now)
{
    unsigned int for_any = waiting_for_any;

    for (struct rr_user *user = LIST_FIRST(&users); user; user = LIST_NEXT(user, link))
        user->to_close = user->waiting;
    for (struct rr_accepted *accepted = TAILQ_FIRST(&served); accepted;
         accepted = TAILQ_NEXT(accepted, link)) {
        unsigned int *wanted = accepted->user->to_close ? &accepted->user->to_close : &for_any;

        if (*wanted && shut_if_idle_since(accepted, now))
            --*wanted;
    }
}

/* A process keeps its oldest channel, since it may be out of descriptors for a new one. */
static void close_spare_channels(int64_t now)
{
    for (struct rr_accepted *accepted = TAILQ_FIRST(&served); accepted;
         accepted = TAILQ_NEXT(accepted, link)) {
        if (rr_client_was_seen(accepted->client, now))
            shut_if_idle_since(accepted, now - SPARE_CHANNEL_MS);
    }
}

int rr_admission_run(void)
{
    static int64_t next_sweep, next_log;
    const int64_t now = now_ms();
    eventfd_t ended;

    eventfd_read(wakeup, &ended);
    pthread_mutex_lock(&mutex);

    const char *cause = start_waiting();
    if (cause)
        make_room(now);
    if (now >= next_sweep) {
        close_spare_channels(now);
        next_sweep = now + SWEEP_TICK_MS;
    }

    const int timeout = cause ? QUEUE_TICK_MS : served_count > 1 ? SWEEP_TICK_MS : -1;
    pthread_mutex_unlock(&mutex);
    if (cause && now >= next_log) {
        rr_log("full", NULL, NULL, cause);
        next_log = now + FULL_LOG_MS;
    }
    return timeout;
}

void rr_admission_set_idle(struct rr_accepted *accepted, bool is_new)
{
    accepted->idle_since = now_ms() + (is_new ? FIRST_REQUEST_MS : 0);
}

bool rr_admission_set_busy(struct rr_accepted *accepted)
{
    return atomic_exchange(&accepted->idle_since, BUSY) != SHUT;
}

bool rr_admission_is_wanted(const struct rr_accepted *accepted)
{
    return accepted->user->is_waiting || waiting_for_any;
}

void rr_admission_end(struct rr_accepted *accepted)
{
    /* Under the mutex, so that no shutdown() is on its way to the descriptor's next owner. */
    pthread_mutex_lock(&mutex);
    accepted->idle_since = BUSY;
    pthread_mutex_unlock(&mutex);
    close(accepted->connection.channel); /* this may block for as long as the client likes */

    pthread_mutex_lock(&mutex);
    TAILQ_REMOVE(&served, accepted, link);
    served_count -= !accepted->is_past_queue;
    accepted->user->served -= !accepted->is_past_queue;
    free_place(accepted);
    if (waiting_count)
        eventfd_write(wakeup, 1);
    pthread_mutex_unlock(&mutex);
}
