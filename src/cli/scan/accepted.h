/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The operator's list of keys that may stay as they are: a path or a shell pattern on each line. */
#ifndef RR_CLI_SCAN_ACCEPTED_H
#define RR_CLI_SCAN_ACCEPTED_H

#include "cli/command.h"

struct rr_accepted {
    char *path;     /* of the list */
    char *patterns; /* an argz vector */
    size_t size;
};

/* Reads the list that --accepted names, or else the key directory's if it has one. */
bool rr_accepted_read(struct rr_accepted *list, const struct rr_call *call);

bool rr_is_accepted(const struct rr_accepted *list, const char *real_path);

/* May follow a failure. */
void rr_accepted_free(struct rr_accepted *list);

#endif
