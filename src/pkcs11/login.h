/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The vault, and the PIN that opens it or unlocks the device. */
#ifndef RR_PKCS11_LOGIN_H
#define RR_PKCS11_LOGIN_H

#include "directory/key_files.h"

struct rr_login {
    const regrsa_config *config;
    bool has_passphrase_file;
    regrsa_vault *_Atomic vault;
    _Atomic regrsa_backend vault_backend; /* valid while the vault is open */
    atomic_bool has_tried_passphrase_file;
    atomic_bool expects_second_login; /* a forked child has initialised the module again */
};

void rr_login_init(struct rr_login *login, const regrsa_config *config);
void rr_login_after_fork(void);

/* Whether the vault opens with a PIN, and private keys are hidden until it has. */
bool rr_login_needs_pin(const struct rr_login *login);
bool rr_login_is_by_pin(const struct rr_login *login);
bool rr_login_hides_keys(const struct rr_login *login);

/* Whether signing now waits for a PIN: to open the vault, or to unlock the device. */
bool rr_login_awaits_pin(const struct rr_login *login);

CK_RV rr_login_with_pin(struct rr_login *login, const CK_UTF8CHAR *pin, size_t pin_len);

/* A server's workers lose the right to read the files. A failure is for later calls to report. */
void rr_login_open_ahead(struct rr_login *login);

/* Unloads every key too. It never locks the device. Needs exclusive access. */
void rr_login_close_vault(struct rr_login *login);

/* The key lasts as long as the reference to `files`, within one call. */
CK_RV rr_login_load_key(struct rr_login *login, const regrsa_key **key, struct rr_key_files *files);

/* The nearest code for a failure to use a key. `bad_input` is the operation's own for its input. */
CK_RV rr_login_error(const struct rr_login *login, regrsa_status status, CK_RV bad_input);

#endif
