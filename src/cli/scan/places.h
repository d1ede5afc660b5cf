/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What regrsa knows of where servers keep their keys, and of the programs that read them. */
#ifndef RR_CLI_SCAN_PLACES_H
#define RR_CLI_SCAN_PLACES_H

#include <glob.h>
#include <stdbool.h>

/* Finds the usual places that this machine has, for globfree(). Reports a failure. */
bool rr_find_usual_places(glob_t *places);

struct rr_key_user {
    const char *pattern; /* of the key's real path */
    const char *program;
    enum {
        RR_TAKES_SEALED_KEY,
        RR_NEEDS_CLEAR_KEY,
        RR_NEEDED_WHILE_LOCKED, /* so it is accepted, and must never be sealed */
    } need;
    const char *advice;
};

/* NULL if no program is known for that path. */
const struct rr_key_user *rr_find_key_user(const char *real_path);

#endif
