/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef RR_EC_KEYGEN_H
#define RR_EC_KEYGEN_H

#include "core/ec/key.h"
#include "lib/backend/backend.h"

#include <regrsa_ec.h>

/* Has an open backend make a key, of a type that may be anything, for the vault that it holds. */
regrsa_status rr_ec_generate(union rr_ec_key *key, const struct rr_backend *backend, void *state,
                             regrsa_key_type type);

#endif
