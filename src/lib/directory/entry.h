/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What was read of one key's files. */
#ifndef RR_ENTRY_H
#define RR_ENTRY_H

#include "lib/key/public_key.h"

#include <regrsa_directory.h>

#include <stdbool.h>

struct regrsa_entry {
    regrsa_public_key public_half;
    uint8_t id[REGRSA_KEY_ID_SIZE];
    char *uri;

    /* Parsing a certificate costs several times as much as reading a key, so that is put off. */
    struct rr_certificates {
        char *path;
        uint8_t *der; /* one after another */
        size_t size;
        regrsa_status status;
        char *problem; /* the detail, unless the status is REGRSA_OK */
    } certificates;
};

/* The length of a file's name or path, without its ".key" if it has that ending. */
size_t rr_key_name_length(const char *file);

#endif
