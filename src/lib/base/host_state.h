// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* What the library owes the program that it runs in. */
#ifndef RR_HOST_STATE_H
#define RR_HOST_STATE_H

#include <errno.h>
#include <pthread.h>
#include <stdint.h>

struct rr_host_state {
    int error_number;
    int cancel_state;
};

static inline struct rr_host_state rr_save_host_state(void)
{
    struct rr_host_state host = {.error_number = errno};

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host.cancel_state);
    return host;
}

static inline void rr_restore_host_state(const struct rr_host_state *host)
{
    pthread_setcancelstate(host->cancel_state, NULL);
    errno = host->error_number;
}

/*
 * Begins each public function that can make a system call. Until the function returns the thread
 * cannot be cancelled, so no lock, descriptor or secret is left behind; then errno is as it was.
 */
#define RR_KEEP_HOST_STATE                                                                         \
    __attribute__((cleanup(rr_restore_host_state), unused))                                        \
    const struct rr_host_state host_state = rr_save_host_state()

/*
 * The library's one lock. fork() waits for it, so a child inherits neither a held lock nor a
 * half-made change. Never hold it while waiting for a file, a socket or a callback.
 */
void rr_lock(void);
void rr_unlock(void);

/* With the lock held: gives it up until the next rr_wake_waiters(), or for no reason. */
void rr_wait(void);
void rr_wake_waiters(void);

/* Differs between a process and its forked children, even across PID namespaces. Never 0. */
uint64_t rr_process_identity(void);

#endif
