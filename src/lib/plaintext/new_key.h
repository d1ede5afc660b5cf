/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What import and key generation share: from a key in the clear to a sealed one that has signed. */
#ifndef RR_NEW_KEY_H
#define RR_NEW_KEY_H

#include <regrsa.h>

#include <openssl/types.h>

#include <stdbool.h>

struct rr_key_source {
    /* Runs inside rr_confine(), and gives a key of `context`, which lasts for this one job. */
    regrsa_status (*obtain)(EVP_PKEY **key, OSSL_LIB_CTX *context, void *argument);
    void *argument;
    /* A bad key file is refused before the vault's prompt; a slow generation comes after it. */
    bool before_prompt;
};

regrsa_status rr_seal_new_key(const regrsa_config *config, uint8_t *text, size_t capacity,
                              size_t *size, struct rr_key_source source);

#endif
