/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What became of each file that a command set out to move. */
#ifndef RR_CLI_MOVE_ACCOUNT_H
#define RR_CLI_MOVE_ACCOUNT_H

#include "cli/command.h"
#include "cli/io/json.h"
#include "key_search.h"

enum rr_outcome { RR_MOVED, RR_ALREADY_MOVED, RR_SKIPPED, RR_NOT_MOVED, RR_OUTCOMES };

/* Starts as zeros. */
struct rr_account {
    json_t *files;              /* by real path: [outcome, path, reason] */
    size_t counts[RR_OUTCOMES]; /* of files; one that could not be read counts as not moved */
    size_t without_keys;
    bool is_complete; /* the last search ran to its end */
};

/* A file that was moved does not later count as already moved. */
bool rr_account_record(struct rr_account *account, const struct rr_found_file *file,
                       enum rr_outcome outcome, const char *reason);

/* Forgets all but the files that were moved, before another search. */
void rr_account_reset(struct rr_account *account);

/*
 * Prints a line for each file or, with --json, one object. Call it once the master keys are wiped,
 * since a reader can keep it waiting.
 */
bool rr_account_print(const struct rr_account *account, const struct rr_call *call);

void rr_account_free(struct rr_account *account);

#endif
