// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* What an agent does with the sealed keys that its requests carry. */
#include "key.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"

#include <regrsa_agent.h>

static_assert(REGRSA_AGENT_KEY_ID_SIZE == RR_TAG_BYTES, "a key's tag names it");

regrsa_status regrsa_agent_check(const regrsa_vault *vault, const uint8_t *sealed,
                                 size_t sealed_len)
{
    RR_KEEP_HOST_STATE;
    regrsa_public_key key;

    if (!sealed)
        return rr_fail_null();
    RR_TRY(rr_public_key_copy_content(&key, sealed, sealed_len));
    return vault ? vault->backend->check_key(vault->state, &key.sealed) : REGRSA_OK;
}
