/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Changes the key in a text that holds other things too, such as certificates and comments. */
#ifndef RR_PRIVATE_BUNDLE_H
#define RR_PRIVATE_BUNDLE_H

#include <regrsa.h>

#define RR_CLEAR_KEY_LABEL "PRIVATE KEY" /* how the label of every clear key ends */

/* From the first dash of a block's BEGIN line to just past the last of its END line. */
struct rr_block_place {
    size_t start, body, end;
};

/*
 * Finds the one whole block whose label ends with `label`; REGRSA_ERR_NOT_FOUND if there is none,
 * and REGRSA_ERR_FORMAT if it is truncated or there are several, even commented out.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_bundle_find(struct rr_block_place *place,
                                                              const uint8_t *text, size_t size,
                                                              const char *label);

/*
 * Allocates *result, a copy of `text` with the PEM block `pem` in that place. The new block takes
 * the old one's line ends, indentation and encoding. The caller frees it.
 */
REGRSA_API REGRSA_MUST_CHECK regrsa_status
regrsa_bundle_replace(uint8_t **result, size_t *result_size, const uint8_t *text, size_t size,
                      const struct rr_block_place *place, const uint8_t *pem, size_t pem_size);

#endif
