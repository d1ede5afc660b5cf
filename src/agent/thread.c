// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "thread.h"

#include <pthread.h>
#include <signal.h>

enum { STACK_BYTES = 128 * 1024 };

bool rr_thread_start(void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;

    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);

    const bool is_started = pthread_attr_setsigmask_np(&attributes, &all) == 0 &&
                            pthread_create(&thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return is_started;
}
