/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Tells whether a file has changed, without reading it. */
#ifndef RR_PKCS11_FILE_STAMP_H
#define RR_PKCS11_FILE_STAMP_H

#include <stdbool.h>
#include <stdint.h>

struct rr_file_stamp {
    int error; /* errno, or 0 */
    /* The file changed so lately that another change might get the same time. */
    bool is_recent;
    uint64_t device, inode;
    int64_t size, change_time;
};

/* Follows links. Take it before reading the file. */
struct rr_file_stamp rr_file_stamp(const char *path);

bool rr_file_is_unchanged(const struct rr_file_stamp *before, const struct rr_file_stamp *now);

#endif
