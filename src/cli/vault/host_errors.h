// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Passes on a remote shell's standard error as text, with the host's name before each line. */
#ifndef RR_CLI_HOST_ERRORS_H
#define RR_CLI_HOST_ERRORS_H

#include <stdbool.h>

struct rr_host_errors {
    const char *host;
    int pipe; /* or -1 once it has ended */
    bool is_in_line;
};

/* Prints what is waiting in the pipe, and never waits for more. */
void rr_host_errors_relay(struct rr_host_errors *errors);

/* Prints the rest, and closes the pipe. */
void rr_host_errors_finish(struct rr_host_errors *errors);

#endif
