/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Counts how often a job can be done in a given time. */
#ifndef RR_CLI_STOPWATCH_H
#define RR_CLI_STOPWATCH_H

#include <stdbool.h>
#include <stdint.h>

enum { RR_MAX_THREADS = 1024 };

struct rr_job {
    /* Does the job once on thread number `thread`. If it fails, it has reported why. */
    bool (*run)(void *subject, unsigned int thread);
    void *subject;
};

struct rr_timing {
    uint64_t count;
    double seconds;
};

/* Repeats the job on each thread, at least once, until `seconds` have passed or it fails. */
bool rr_time_job(struct rr_timing *timing, const struct rr_job *job, unsigned int threads,
                 double seconds);

#endif
