/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Reads the private keys that other tools write. */
#ifndef RR_KEYFILE_H
#define RR_KEYFILE_H

#include <regrsa.h>

#include <openssl/types.h>

/*
 * Finds the one private key in `file`, whatever its format, and checks that it is consistent
 * and within its type's limits. Failures are reported through lib/base/error.h. Wipes every copy
 * that it makes of the file, the passphrase or the key; but libcrypto frees, without wiping, its
 * copies of a PKCS#12 bundle whose key is not encrypted. Call this inside rr_confine().
 *
 * Empties libcrypto's error queue, which trying one format after another overflows anyway.
 *
 * key      Receives a key of `context`, which the caller frees.
 * context  Fresh, with the default provider loaded; the caller frees it after the key.
 * config   Asked for REGRSA_PASSPHRASE_KEY_FILE at most once, and only if the file needs it.
 */
regrsa_status rr_keyfile_read(EVP_PKEY **key, OSSL_LIB_CTX *context, const uint8_t *file,
                              size_t size, const regrsa_config *config);

#endif
