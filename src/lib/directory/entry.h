/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What was read of one key's files. */
#ifndef RR_ENTRY_H
#define RR_ENTRY_H

#include "certificates.h"
#include "lib/key/public_key.h"
#include "lib/private/directory.h"

struct regrsa_entry {
    regrsa_public_key public_half;
    uint8_t id[REGRSA_KEY_ID_SIZE];
    char *uri;
    struct rr_certificates certificates;
};

/* The length of a file's name or path, without its ".key" if it has that ending. */
size_t rr_key_name_length(const char *file);

#endif
