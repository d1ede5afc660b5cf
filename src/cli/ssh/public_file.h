/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* FILE.pub, in which OpenSSH looks for the public half of a key that it cannot load from FILE. */
#ifndef RR_CLI_SSH_PUBLIC_FILE_H
#define RR_CLI_SSH_PUBLIC_FILE_H

#include "public_line.h"

/* Whether that file is there, and has this key. Reports nothing. */
bool rr_has_ssh_public_file(struct rr_ssh_public_key *found, const char *key_path,
                            const regrsa_public_key *key);

/* Writes the file if it is missing, and refuses if it has anything but this sealed key's half. */
bool rr_provide_ssh_public_file(const char *key_path, const uint8_t *sealed, size_t size);

#endif
