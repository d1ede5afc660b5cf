/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Puts a key in the place of a file's own, and keeps everything else in that file. */
#ifndef RR_CLI_BUNDLE_H
#define RR_CLI_BUNDLE_H

#include "input.h"
#include "lib/private/bundle.h"

struct rr_bundle {
    const char *path;
    struct rr_contents old;
    struct rr_block_place place;
    bool is_key_alone; /* the file is to be replaced whole */
};

/* Reads the file. Refuses, and reports it, if something would be lost or the key would stay. */
bool rr_bundle_read(struct rr_bundle *bundle, const char *path);

/* The same for a file whose sealed key is to be replaced. */
bool rr_bundle_read_sealed(struct rr_bundle *bundle, const char *path);

/* Replaces the file in one step, unless it has changed since. */
bool rr_bundle_save(struct rr_bundle *bundle, const uint8_t *pem, size_t size);

/* Wipes. May follow a failure, or be given zeros. */
void rr_bundle_free(struct rr_bundle *bundle);

#endif
