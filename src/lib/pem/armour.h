/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Decodes and writes PEM blocks. What passes through is copied nowhere but to the stack. */
#ifndef RR_ARMOUR_H
#define RR_ARMOUR_H

#include "pem_finder.h"

enum rr_armour_result {
    RR_ARMOUR_OK,
    RR_ARMOUR_ABSENT,
    RR_ARMOUR_TRUNCATED,
    RR_ARMOUR_SEVERAL,
    RR_ARMOUR_DAMAGED,
};

/*
 * Decodes the one block with this label. A change to any of its visible characters gives other
 * content or an error. *size is the content's whole length, of which at most `capacity` bytes are
 * stored.
 */
enum rr_armour_result rr_dearmour(void *content, size_t capacity, size_t *size, const uint8_t *text,
                                  size_t text_size, const char *label);

/* The same for a block that was found, even if it is commented out. */
enum rr_armour_result rr_dearmour_block(void *content, size_t capacity, size_t *size,
                                        const struct rr_pem_block *block);

/* Decodes a block's body, with `capacity` and *size as above. */
bool rr_armour_decode(uint8_t *content, size_t capacity, size_t *size, const uint8_t *text,
                      const uint8_t *end);

/* Gives new content to a block of `text` that decodes to `size` bytes, and keeps its layout. */
void rr_armour_overwrite(uint8_t *text, const struct rr_pem_block *block, const void *content,
                         size_t size);

/* Copies as many of the visible characters as fit, ends them with a 0, and returns their number. */
size_t rr_armour_squeeze(char *to, size_t capacity, const uint8_t *text, const uint8_t *end);

/* Reports a result other than OK and ABSENT. `what` is the file's kind: "the vault". */
regrsa_status rr_report_armour(enum rr_armour_result result, const char *what);

/* Touches `text` only on success. */
regrsa_status rr_armour(uint8_t *text, size_t capacity, size_t *text_size, const void *content,
                        size_t size, const char *label);

#endif
