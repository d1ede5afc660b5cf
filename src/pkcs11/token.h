/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The token: the key directory's names, and the vault. Whatever is slow is done when it is first
 * needed and under no lock; if two threads do it at once, one result is kept.
 */
#ifndef RR_PKCS11_TOKEN_H
#define RR_PKCS11_TOKEN_H

#include <p11-kit/pkcs11.h>
#include <regrsa_directory.h>

#include <stdatomic.h>
#include <stdbool.h>

#define RR_CRYPTOKI_VERSION                                                                        \
    {                                                                                              \
        2, 40                                                                                      \
    }
#define RR_SLOT_ID 0

struct rr_token {
    regrsa_directory *directory; /* NULL if it cannot be read */
    size_t count;
    struct rr_item *items; /* one for each name */

    bool has_passphrase_file;
    regrsa_vault *_Atomic vault;
    _Atomic regrsa_backend vault_backend; /* valid while the vault is open */
    atomic_bool has_read_ahead;
    atomic_bool has_opened_ahead;
    atomic_bool expects_second_login; /* a forked child has initialised the module again */
};

/* NULL if memory runs out. Other troubles show when a key is used, and give an empty token. */
struct rr_token *rr_token_new(void);
void rr_token_free(struct rr_token *token);

/*
 * A server's workers lose the right to read the files, so these do the reading early: of the first
 * keys and of the vault. Each works once, and leaves a failure for later calls to report.
 */
void rr_token_read_ahead(struct rr_token *token);
void rr_token_open_ahead(struct rr_token *token);

/* NULL if the key's file is unreadable or damaged. */
const regrsa_entry *rr_token_entry(struct rr_token *token, size_t index);

/* NULL unless the key has a certificate that matches it. */
const regrsa_chain *rr_token_chain(struct rr_token *token, size_t index);

/* The key lasts until rr_token_log_out(). */
CK_RV rr_token_key(struct rr_token *token, const regrsa_key **key, size_t index);

/* Whether private keys are hidden until the PIN has opened the vault. */
bool rr_token_hides_keys(const struct rr_token *token);

/* Whether signing now waits for a PIN: to open the vault, or to unlock the device. */
bool rr_token_awaits_pin(const struct rr_token *token);

CK_RV rr_token_log_in(struct rr_token *token, const CK_UTF8CHAR *pin, size_t pin_len);

/* Closes a vault that a PIN opened; never locks the device. No other thread may use the token. */
void rr_token_log_out(struct rr_token *token);

/* The nearest code for a failure to use a key. `bad_input` is the operation's own for its input. */
CK_RV rr_token_error(const struct rr_token *token, regrsa_status status, CK_RV bad_input);

#endif
