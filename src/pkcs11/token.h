/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The token: the settings, the key directory and the login. */
#ifndef RR_PKCS11_TOKEN_H
#define RR_PKCS11_TOKEN_H

#include "directory/directory.h"
#include "login.h"

#define RR_CRYPTOKI_VERSION                                                                        \
    {                                                                                              \
        2, 40                                                                                      \
    }
#define RR_SLOT_ID 0

struct rr_token {
    regrsa_config *config; /* relative paths in it start where C_Initialize was called */
    struct rr_directory directory;
    struct rr_login login;
    atomic_bool is_present;
    atomic_bool was_absent;
};

/* NULL if memory runs out. Other troubles show later. */
struct rr_token *rr_token_new(void);
void rr_token_free(struct rr_token *token);

/*
 * The slot is empty until this user can read a key or the vault, because GnuTLS sends the PIN for
 * a URI that names no token to the first that it sees. A token that has appeared stays.
 */
bool rr_token_is_present(struct rr_token *token);

/* Closes a vault that a PIN opened, and ends all that depended on it. Needs exclusive access. */
void rr_token_log_out(struct rr_token *token);

#endif
