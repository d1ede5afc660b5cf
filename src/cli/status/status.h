/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What "regrsa status" finds out, and the forms in which it gives that to programs. */
#ifndef RR_CLI_STATUS_H
#define RR_CLI_STATUS_H

#include "cli/io/json.h"

#include <regrsa.h>

struct rr_state {
    regrsa_info info; /* after an error, zeros but for the backend if that is known */
    bool is_ready;
    const char *vault_path;
    const char *socket_path; /* NULL unless the backend is the agent */
    const char *mismatch;    /* NULL unless it holds another master key than the vault's */
    json_t *keys;            /* an array of the agent's counts for each key, or NULL */
    /* Each of these is empty if there is none. */
    char error[512]; /* why the backend cannot be reached */
    char vault_error[512];
    char vault_id[REGRSA_VAULT_ID_TEXT_SIZE];
    char unlocked_id[REGRSA_VAULT_ID_TEXT_SIZE];
};

/* `state` starts as zeros. Returns false after reporting state->error, and fills in what it can. */
bool rr_read_state(struct rr_state *state, const regrsa_config *config, bool with_keys);

/* The name of a regrsa_lock_reason. These are for programs, and never change. */
const char *rr_lock_reason_name(uint32_t reason);

bool rr_print_state_json(const struct rr_state *state, const regrsa_config *config);
bool rr_print_metrics(const struct rr_state *state, const regrsa_config *config);

#endif
