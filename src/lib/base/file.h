/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Reading and atomic writing of small files. `what` names the file's kind in messages. */
#ifndef RR_FILE_H
#define RR_FILE_H

#include <regrsa.h>

/* Reads until the end of the file or of `buffer`, through no other buffer, and evicts the file. */
regrsa_status rr_read_secret(void *buffer, size_t capacity, size_t *size, const char *path,
                             const char *what);

/*
 * Allocates *data, which the caller frees. Refuses more than REGRSA_MAX_FILE_SIZE bytes. For PEM
 * files: one that may hold a secret, such as a clear key that was given by mistake, is evicted.
 */
regrsa_status rr_read_file(uint8_t **data, size_t *size, const char *path, const char *what);

/* The same for a regular file whose size the caller has seen. It is quicker over many files. */
regrsa_status rr_read_file_of_size(uint8_t **data, size_t *size, const char *path, const char *what,
                                   size_t expected);

/* The same for a file that is public. The text is terminated. */
regrsa_status rr_read_text(char **text, size_t *size, const char *path, const char *what);

/* Replaces a file as regrsa_write_file() does, with REGRSA_WRITE_KEEP_ACCESS. */
regrsa_status rr_rewrite_file(const char *path, const uint8_t *data, size_t size);

#endif
