/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The sealed keys that the SSH agent offers. Their files are read for each request, so a key that
 * is sealed, replaced or rotated meanwhile needs no restart.
 */
#ifndef RR_CLI_SSH_IDENTITIES_H
#define RR_CLI_SSH_IDENTITIES_H

#include "lib/private/ssh_wire.h"

#include <regrsa_directory.h>

struct rr_ssh_keys {
    const regrsa_config *config;
    const char *const *paths;  /* ended by NULL; with none, the key directory's keys */
    const regrsa_vault *vault; /* or NULL, to reach the module or the agent for each signature */
};

struct rr_ssh_identity {
    const char *path;
    const regrsa_entry *entry;
    struct rr_wire blob; /* the public key */
};

/* Returns whether to go on. */
typedef bool rr_ssh_identity_fn(void *user, const struct rr_ssh_identity *identity);

/* Passes over whatever is not, at present, a sealed key that SSH can use. */
void rr_ssh_each_identity(const struct rr_ssh_keys *keys, rr_ssh_identity_fn *visit, void *user);

/* Refuses an unreadable key or key directory, and warns of a file that is not sealed yet. */
bool rr_ssh_check_keys(const struct rr_ssh_keys *keys);

regrsa_status rr_ssh_load(regrsa_key **key, const struct rr_ssh_keys *keys,
                          const struct rr_ssh_identity *identity);

#endif
