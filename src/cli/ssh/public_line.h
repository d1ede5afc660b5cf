/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A public key as SSH writes it: a line of text, and the bytes that the line's base64 holds. */
#ifndef RR_CLI_SSH_PUBLIC_LINE_H
#define RR_CLI_SSH_PUBLIC_LINE_H

#include <regrsa.h>

#include <stdbool.h>

struct rr_ssh_public_key {
    char line[REGRSA_MAX_ENCODED_SIZE]; /* without its end */
    size_t comment_at;                  /* in `line` */
    uint8_t blob[REGRSA_MAX_ENCODED_SIZE];
    size_t size;
};

regrsa_status rr_ssh_encode_public_key(struct rr_ssh_public_key *encoded,
                                       const regrsa_public_key *key);

/* Takes the first line of `text`. False unless it is a key's type, its base64, and any comment. */
bool rr_ssh_parse_public_key(struct rr_ssh_public_key *key, const char *text);

#endif
