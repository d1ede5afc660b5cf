/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* For tools that look after key files, as the regrsa command does. regrsa.h's rules apply. */
#ifndef REGRSA_OPERATOR_H
#define REGRSA_OPERATOR_H

#include "regrsa.h"

#ifdef __cplusplus
extern "C" {
#endif

/* More flags for regrsa_write_file(). */

/*
 * A file that is replaced passes on its owner, group, mode, access control list, SELinux label and
 * "user." and "trusted." attributes. If the caller may not give a file that owner and group,
 * nothing is written: REGRSA_ERR_PERMISSION.
 */
#define REGRSA_WRITE_KEEP_ACCESS 0x2U

/* The data is not secret, so a new file gets the mode that the umask allows, instead of 0600. */
#define REGRSA_WRITE_PUBLIC 0x4U

/**
 * For a process that has caught a fatal signal, and wants secrets wiped before it dies. This is the
 * one function that a signal handler may call; install that handler without SA_RESTART.
 *
 * From then on, in the whole process and for good, a call that reads or writes a file or searches
 * for primes stops at its next chance, wipes what it holds, and returns REGRSA_ERR_CANCELLED. A key
 * derivation that has started runs to its end.
 */
REGRSA_API void regrsa_interrupt(void);

/** A file that holds one or more sealed keys, perhaps among other text. */
typedef struct regrsa_rewrap_file {
    const char *name; /* for messages */
    uint8_t *data;    /* the file's bytes, which are changed in place */
    size_t size;
    size_t moved; /* receives the number of keys that were moved */
} regrsa_rewrap_file;

/**
 * Move every sealed key in `files` from the vault of `config` to the vault at the path `new_vault`.
 * A key that is there already is left alone. Only the keys' own characters change: certificates,
 * other text, line ends and the size stay as they were. No file is written.
 *
 * Asks once for REGRSA_PASSPHRASE_VAULT, and for the new vault's as REGRSA_PASSPHRASE_NEW; but only
 * if there is a key to move, and each belongs to one of the two vaults. Has each key in memory in
 * turn, and wipes what it touched. Runs on any x86-64 CPU. After a failure, discard the data.
 *
 * Returns REGRSA_OK, the errors of regrsa_vault_open() and regrsa_key_load(), or:
 *   REGRSA_ERR_ARGUMENT  The two vaults have the same master key.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_rewrap(const regrsa_config *config,
                                                         regrsa_rewrap_file *files, size_t count,
                                                         const char *new_vault);

#ifdef __cplusplus
}
#endif

#endif
