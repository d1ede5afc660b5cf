// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "clients.h"

#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

struct rr_client {
    LIST_ENTRY(rr_client) link;
    uid_t uid;
    pid_t pid;
    unsigned int channels;
    int64_t last_sweep;
    sem_t turns;
};

static LIST_HEAD(, rr_client) clients = LIST_HEAD_INITIALIZER(clients);

static unsigned int count_cpus(void)
{
    cpu_set_t allowed;

    return (unsigned int)(sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                              ? CPU_COUNT(&allowed)
                              : sysconf(_SC_NPROCESSORS_ONLN));
}

/* Every process outside our PID namespace has pid 0, so each of those channels stands alone. */
static struct rr_client *find(const struct ucred *sender)
{
    struct rr_client *client = sender->pid ? LIST_FIRST(&clients) : NULL;

    while (client && (client->pid != sender->pid || client->uid != sender->uid))
        client = LIST_NEXT(client, link);
    return client;
}

struct rr_client *rr_client_enter(const struct ucred *sender)
{
    struct rr_client *client = find(sender);

    if (!client) {
        client = calloc(1, sizeof(*client));
        if (!client)
            return NULL;
        client->uid = sender->uid;
        client->pid = sender->pid;
        sem_init(&client->turns, 0, count_cpus());
        LIST_INSERT_HEAD(&clients, client, link);
    }
    client->channels++;
    return client;
}

void rr_client_leave(struct rr_client *client)
{
    if (--client->channels == 0) {
        LIST_REMOVE(client, link);
        sem_destroy(&client->turns);
        free(client);
    }
}

bool rr_client_was_seen(struct rr_client *client, int64_t sweep)
{
    const bool was_seen = client->last_sweep == sweep;

    client->last_sweep = sweep;
    return was_seen;
}

void rr_client_begin_turn(struct rr_client *client)
{
    while (sem_wait(&client->turns) != 0)
        continue;
}

void rr_client_end_turn(struct rr_client *client)
{
    sem_post(&client->turns);
}
