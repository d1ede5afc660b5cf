/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A key's program may read only the format that its file had. So a line after the sealed key names
 * any format but PEM, for the way back.
 */
#ifndef RR_CLI_IN_PLACE_FORMAT_H
#define RR_CLI_IN_PLACE_FORMAT_H

#include "cli/io/bundle.h"

enum rr_key_format { RR_FORMAT_PEM, RR_FORMAT_OPENSSH, RR_FORMAT_DER };

enum { RR_FORMAT_LINE_BYTES = 32 };

enum rr_key_format rr_format_of_clear_key(const struct rr_bundle *bundle);

/* Appends the line, for which there must be room. Returns the new size. */
size_t rr_append_format_line(uint8_t *sealed, size_t size, enum rr_key_format format);

/* Reads the line, and makes it part of what the bundle will replace. */
enum rr_key_format rr_take_format_line(struct rr_bundle *bundle);

#endif
