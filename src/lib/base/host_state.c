// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "host_state.h"

#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static uint32_t generation;

void rr_lock(void)
{
    pthread_mutex_lock(&mutex);
}

void rr_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

void rr_wait(void)
{
    // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions, cert-con*): callers loop
    pthread_cond_wait(&changed, &mutex);
}

void rr_wake_waiters(void)
{
    pthread_cond_broadcast(&changed);
}

uint64_t rr_process_identity(void)
{
    return (uint64_t)generation << 32 | (uint32_t)getpid();
}

static void start_child(void)
{
    generation++;
    pthread_cond_init(&changed, NULL); /* it still counts the parent's waiters */
    rr_unlock();
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(rr_lock, rr_unlock, start_child);
}
