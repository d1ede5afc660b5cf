// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "deadline.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { TIMER_SIGNAL = SIGURG, REPEAT_NANOSECONDS = 20000000, TCTI_DESCRIPTORS = 4 };

static timer_t timer;
static int descriptors[TCTI_DESCRIPTORS]; /* the lowest free ones, which the TCTI will get */
static volatile sig_atomic_t was_missed;

/* A wait for a device or a pipe fails with EINTR, but one for a socket would start again. */
static void end_waits(int signal_number)
{
    const int error = errno;

    (void)signal_number;
    was_missed = true;
    for (int i = 0; i < TCTI_DESCRIPTORS; i++)
        shutdown(descriptors[i], SHUT_RDWR);
    errno = error;
}

bool rr_deadline_start(unsigned int seconds)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = TIMER_SIGNAL};
    const struct itimerspec times = {.it_value.tv_sec = seconds,
                                     .it_interval.tv_nsec = REPEAT_NANOSECONDS};

    for (int i = 0; i < TCTI_DESCRIPTORS; i++)
        descriptors[i] = dup(STDERR_FILENO);
    for (int i = 0; i < TCTI_DESCRIPTORS; i++)
        close(descriptors[i]);
    return timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
           sigaction(TIMER_SIGNAL, &(struct sigaction){.sa_handler = end_waits}, NULL) == 0 &&
           timer_settime(timer, 0, &times, NULL) == 0;
}

void rr_deadline_stop(void)
{
    timer_delete(timer);
    (void)signal(TIMER_SIGNAL, SIG_DFL);
}

bool rr_deadline_was_missed(void)
{
    return was_missed;
}
