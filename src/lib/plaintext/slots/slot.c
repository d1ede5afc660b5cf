// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "slot.h"

/* A recovery key costs nothing to try, and needs none of Argon2's memory. */
const struct rr_slot_type *const rr_slot_types[] = {&rr_recovery_slot, &rr_passphrase_slot,
                                                    &rr_tpm_slot, NULL};

const struct rr_slot_type *rr_slot_type_of(unsigned int kind)
{
    const struct rr_slot_type *const *type = rr_slot_types;

    while (*type && (*type)->kind != kind)
        type++;
    return *type;
}
