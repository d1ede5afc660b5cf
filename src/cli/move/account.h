/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What became of each file, printed as lines or, with --json, as one object. */
#ifndef RR_CLI_MOVE_ACCOUNT_H
#define RR_CLI_MOVE_ACCOUNT_H

#include "cli/io/json.h"
#include "move.h"
#include "search.h"

enum rr_outcome { RR_MOVED, RR_ALREADY_MOVED, RR_SKIPPED, RR_NOT_MOVED, RR_OUTCOMES };

struct rr_account {
    json_t *files; /* by real path: [outcome, path, reason] */
    bool is_json;
};

bool rr_account_start(struct rr_account *account, const struct rr_call *call);
void rr_account_free(struct rr_account *account);

/* A file that is moved is printed at once, and does not later count as already moved. */
bool rr_account_record(struct rr_account *account, const struct rr_found_file *file,
                       enum rr_outcome outcome, const char *reason);

/* Forgets all but the files that were moved, before another search. */
void rr_account_reset(struct rr_account *account);

bool rr_account_print(const struct rr_account *account, size_t without_keys,
                      struct rr_move_totals *totals);

#endif
