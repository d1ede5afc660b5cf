/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "stopwatch.h"

#include "cli/interruption.h"
#include "cli/io/report.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

struct race {
    const struct rr_job *job;
    double deadline;
    atomic_uint next_thread;
    atomic_uint_fast64_t count;
    atomic_bool failed;
};

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void *repeat(void *argument)
{
    struct race *race = argument;
    unsigned int thread = race->next_thread++;
    uint64_t count = 0;

    do {
        if (!race->job->run(race->job->subject, thread) || rr_interrupted())
            race->failed = true;
        count++;
    } while (!race->failed && now() < race->deadline);
    race->count += count;
    return NULL;
}

bool rr_time_job(struct rr_timing *timing, const struct rr_job *job, unsigned int threads,
                 double seconds)
{
    pthread_t others[RR_MAX_THREADS];
    unsigned int started = 0;
    double start = now();
    struct race race = {.job = job, .deadline = start + seconds};

    while (started + 1 < threads && !race.failed) {
        errno = pthread_create(&others[started], NULL, repeat, &race);
        if (errno == 0)
            started++;
        else
            race.failed = !rr_refuse_errno("cannot start %u threads", threads);
    }
    repeat(&race);
    while (started > 0)
        pthread_join(others[--started], NULL);
    *timing = (struct rr_timing){race.count, now() - start};
    return !race.failed;
}
