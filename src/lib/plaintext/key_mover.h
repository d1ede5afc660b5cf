/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Moves sealed keys from one master key to another, inside the bytes of their files. */
#ifndef RR_KEY_MOVER_H
#define RR_KEY_MOVER_H

#include "lib/backend/backend.h"
#include "lib/private/rewrap.h"

/*
 * Calls `use`, outside rr_confine(), with a mover to `to` from any of the master keys in `from`.
 * If to->key is NULL, only the vault ids are read, and the mover only checks.
 */
regrsa_status rr_offer_key_mover(const struct rr_master *to, const struct rr_master *from,
                                 size_t from_count, regrsa_use_mover_fn *use, void *user);

/*
 * Calls `use` with a mover that only checks, since `masters` has only ids. Finds out whether it met
 * a key of that same vault which is under none of them.
 */
regrsa_status rr_look_for_other_rotation(bool *found, const struct rr_master *masters, size_t count,
                                         regrsa_use_mover_fn *use, void *user);

#endif
