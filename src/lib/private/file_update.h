/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Ways of writing a file that regrsa_write_file() does not offer. */
#ifndef RR_PRIVATE_FILE_UPDATE_H
#define RR_PRIVATE_FILE_UPDATE_H

#include <regrsa.h>

/*
 * Replaces the file in one step, as REGRSA_WRITE_KEEP_ACCESS does, if it still holds `old`. Of two
 * processes that do so at once, one gets REGRSA_ERR_BUSY, as it does if the file has changed.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_update_file(const char *path, const uint8_t *old,
                                                              size_t old_size, const uint8_t *data,
                                                              size_t size);

/*
 * As regrsa_write_file(), but the data never has a name other than `path`, where the file system
 * allows that. So a file that is replaced is absent for a moment, or for good if the caller is
 * killed.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_write_clear_key(const char *path,
                                                                  const uint8_t *data, size_t size,
                                                                  unsigned int flags);

#endif
