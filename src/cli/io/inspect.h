/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Tells what a file of any size and any format holds. It reports nothing, and keeps no copy. */
#ifndef RR_CLI_INSPECT_H
#define RR_CLI_INSPECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A block counts even if it is truncated, commented out, or inside an archive. */
struct rr_inspection {
    bool has_sealed_key, has_vault, has_clear_key, has_certificate;
    bool has_encoded_key; /* a sealed key under more base64, as in a Kubernetes secret */
    bool is_pkcs12;
    bool is_key_file;   /* text, or a sealed key's bare bytes: not an archive or a database */
    bool is_compressed; /* so whatever it holds was not seen */
};

/* Returns false with errno set. A file that may hold a secret is evicted from the page cache. */
bool rr_inspect_file(struct rr_inspection *found, const char *path);

bool rr_is_pkcs12(const uint8_t *data, size_t size);

#endif
