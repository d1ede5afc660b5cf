/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Reads the private keys that other tools write. */
#ifndef RR_KEYFILE_H
#define RR_KEYFILE_H

#include "lib/base/crypto.h"
#include "lib/pem/pem_finder.h"
#include "lib/private/survey.h"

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

/*
 * Reads `block` in the same way or, given NULL, all of `file` as DER, but asks for no passphrase
 * and keeps only a description. Clears *is_key for PKCS#12 that shows no sign of one.
 */
regrsa_status rr_keyfile_describe(regrsa_found_key *found, bool *is_key, struct rr_bytes file,
                                  const struct rr_pem_block *block);

/* Whether a PEM block with this label, or these bytes, would hold a private key or PKCS#12. */
bool rr_keyfile_reads_label(const char *label);
bool rr_is_der_private_key(const uint8_t *der, size_t size);

#endif
