/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Rewrites the clear result of regrsa_export() in another format. `key_text` has room for
 * REGRSA_MAX_ENCODED_SIZE bytes, and *size is its length.
 */
#ifndef RR_PRIVATE_KEY_FORMATS_H
#define RR_PRIVATE_KEY_FORMATS_H

#include <regrsa.h>

/* OpenSSH before 9.6 reads an Ed25519 key only in its own format. `key` is the exported one. */
REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_convert_for_openssh(uint8_t *key_text,
                                                                      size_t *size,
                                                                      const regrsa_public_key *key,
                                                                      const char *comment);

REGRSA_API REGRSA_MUST_CHECK regrsa_status regrsa_convert_to_der(uint8_t *key_text, size_t *size);

#endif
