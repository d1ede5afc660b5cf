/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Changes a file that was read earlier, without losing what someone else wrote meanwhile. */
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

#endif
