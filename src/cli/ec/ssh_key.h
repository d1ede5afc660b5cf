/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef RR_CLI_EC_SSH_KEY_H
#define RR_CLI_EC_SSH_KEY_H

#include <openssl/types.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Whether a line in OpenSSH's form has an ECDSA or Ed25519 key. If so, gives it, or NULL if it is
 * damaged. `room` is as long as the line.
 */
bool rr_find_ssh_curve_key(EVP_PKEY **key, const char *line, size_t length, uint8_t *room);

/* For text in which no key was found: why its SSH key cannot be used, or NULL if it has none. */
const char *rr_obstacle_to_ssh_key(const char *text);

#endif
