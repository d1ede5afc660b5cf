/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Opens each vault once per process, when a key first needs it. */
#ifndef RR_PROVIDER_VAULT_H
#define RR_PROVIDER_VAULT_H

#include "provider.h"

/* How to ask the application for a passphrase. `callback` may be NULL. */
struct rr_prompt {
    OSSL_PASSPHRASE_CALLBACK *callback;
    void *argument;
};

/* Finds or opens the provider's vault, which lasts until rr_release_vault(). Raises no error. */
regrsa_status rr_acquire_vault(struct rr_provider *provider, const regrsa_vault **vault,
                               struct rr_prompt prompt);

/* The vault closes when the last library context that uses it lets go. */
void rr_release_vault(struct rr_provider *provider);

#endif
