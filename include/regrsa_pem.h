/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Finds PEM blocks by the rule that regrsa applies to vaults, sealed keys and key files, so that a
 * front end accepts the same files as the library. The rules at the top of regrsa.h apply.
 *
 * Only visible ASCII characters count. So line ends, indentation, a byte-order mark and UTF-16 make
 * no difference, and neither does any text around a block. A block whose BEGIN line is commented
 * out with '#' or ';' is passed over. A `label` is the text between "BEGIN" and the dashes, such as
 * "CERTIFICATE".
 */
#ifndef REGRSA_PEM_H
#define REGRSA_PEM_H

#include "regrsa.h"

#ifdef __cplusplus
extern "C" {
#endif

#define REGRSA_VAULT_LABEL "REGRSA VAULT"

/**
 * Decode the next block that has this label.
 *
 * content  Receives the decoded bytes; `text_len` bytes are always enough. It must not overlap
 *          `text`, and may have been written to after a failure.
 * offset   Where in `text` to start, at first 0. Moves past the block on success.
 *
 * Returns REGRSA_OK, REGRSA_ERR_BUFFER, or:
 *   REGRSA_ERR_NOT_FOUND  There is no further block with this label.
 *   REGRSA_ERR_FORMAT     There is one, but it is truncated or its base64 is not valid.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_pem_decode(uint8_t *content, size_t content_cap,
                                                             size_t *content_len, size_t *offset,
                                                             const uint8_t *text, size_t text_len,
                                                             const char *label);

/** Stores the next line, or as much of it as fits, and returns its length; 0 at the end. */
typedef size_t regrsa_read_line_fn(void *user, uint8_t *line, size_t capacity);

/**
 * Consume a stream up to the line that ends its next block, whatever that block's label is. Keeps
 * no copy of a block with another label, which may be a private key.
 *
 * text  If the block has this label, receives it as PEM text, without line ends in its body.
 *       REGRSA_MAX_ENCODED_SIZE bytes hold any sealed key. A block that does not fit is cut short,
 *       and so is refused as truncated by whatever parses it.
 *
 * Returns the length of `text`: 0 if the block has another label, or if there is no block.
 */
REGRSA_API size_t regrsa_pem_read_block(uint8_t *text, size_t text_cap, const char *label,
                                        regrsa_read_line_fn *read_line, void *user);

#ifdef __cplusplus
}
#endif

#endif
