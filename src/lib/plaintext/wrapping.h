// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* AES under the master key, a file's key or a passphrase's. Call these inside rr_confine(). */
#ifndef RR_WRAPPING_H
#define RR_WRAPPING_H

#include "core/sealed_key.h"

#include <regrsa.h>

enum { RR_AES_KEY_BYTES = 32 };

/* The only use that C makes of a master key: encrypting a block that names its purpose. */
regrsa_status rr_derive(uint8_t block[RR_BLOCK_BYTES], const uint8_t *master_key,
                        const uint8_t parameter[RR_PARAMETER_BYTES], enum rr_purpose purpose);

regrsa_status rr_derive_check_value(uint8_t check_value[RR_BLOCK_BYTES], const uint8_t *master_key);

/* For after a master key's last use: one flipped bit would make all that it sealed useless. */
regrsa_status rr_check_master_key(const uint8_t *master_key,
                                  const uint8_t check_value[RR_BLOCK_BYTES]);

/*
 * AES-256-GCM with an all-zero IV, so `key` must seal only once. A sealed record is `header_size`
 * bytes of associated data, the ciphertext of `size` bytes, and the tag.
 */
regrsa_status rr_seal_record(void *record, size_t header_size, const uint8_t *plaintext,
                             size_t size, const uint8_t key[RR_AES_KEY_BYTES]);

/* Gives REGRSA_ERR_ALTERED, and no detail, if the tag is wrong. */
regrsa_status rr_open_record(const void *record, size_t header_size, uint8_t *plaintext,
                             size_t size, const uint8_t key[RR_AES_KEY_BYTES]);

#endif
