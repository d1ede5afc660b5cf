// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * An agent in which an input that ends in the byte 1 fails its first attempt, and one that ends in
 * 2 fails every attempt. The environment holds its settings.
 */
#include "agent/agent.h"
#include "core/operation.h"

#include <stdio.h>

enum rr_status __real_rr_private(const struct rr_runner *runner, struct rr_work *work,
                                 const struct rr_request *request);
enum rr_status __wrap_rr_private(const struct rr_runner *runner, struct rr_work *work,
                                 const struct rr_request *request);

struct faulty_runner {
    struct rr_runner runner;
    const struct rr_runner *real;
    int *faults_left;
};

static enum rr_outcome run_step(const struct rr_runner *runner, const struct rr_key *key,
                                struct rr_work *work, uint32_t step)
{
    const struct faulty_runner *faulty = (const struct faulty_runner *)runner;
    const enum rr_outcome outcome = faulty->real->run_step(faulty->real, key, work, step);

    return outcome == RR_DONE && (*faulty->faults_left)-- > 0 ? RR_FAULT : outcome;
}

enum rr_status __wrap_rr_private(const struct rr_runner *runner, struct rr_work *work,
                                 const struct rr_request *request)
{
    const uint8_t last = request->input[request->input_size - 1];
    int faults = last <= RR_MAX_ATTEMPTS ? last : 0;
    struct faulty_runner faulty = {*runner, runner, &faults};

    faulty.runner.run_step = run_step;
    return __real_rr_private(&faulty.runner, work, request);
}

static bool refuse(const char *hint, const char *format, ...)
{
    (void)hint;
    (void)fputs(format, stderr);
    return false;
}

static bool never(void)
{
    return false;
}

int main(void)
{
    struct rr_agent_options options = {
        .group = (gid_t)-1, .max_clients = 16, .refuse = refuse, .was_interrupted = never};

    if (regrsa_config_new(&options.config) == REGRSA_OK)
        rr_agent_run(&options);
    return 1;
}
