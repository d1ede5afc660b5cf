// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The RSA operation that an agent runs for a client. */
#include "core/rsa/request.h"
#include "lib/base/host_state.h"
#include "private.h"

#include <regrsa_agent.h>

static_assert(REGRSA_AGENT_REJECTION_KEY_SIZE == RR_REJECTION_KEY_BYTES, "the engine's");

regrsa_status regrsa_agent_private(const regrsa_vault *vault, uint8_t *out,
                                   uint8_t rejection_key[REGRSA_AGENT_REJECTION_KEY_SIZE],
                                   const uint8_t *sealed, size_t sealed_len, const uint8_t *in,
                                   size_t in_len)
{
    RR_KEEP_HOST_STATE;
    regrsa_key key;
    uint8_t output[RR_RSA_OUTPUT_BYTES];

    if (!vault || !out || !sealed || !in)
        return rr_fail_null();
    RR_TRY(rr_public_key_copy_content(&key.public_half, sealed, sealed_len));
    RR_TRY(rr_key_check_rsa(&key, "do RSA's raw operation"));
    if (in_len != regrsa_key_size(&key))
        return rr_fail_input_size(&key, in_len);

    const struct rr_request request =
        rr_rsa_request(&key.public_half.sealed, output, in, rejection_key != NULL);
    RR_TRY(vault->backend->run(vault->state, &request));
    memcpy(out, output, in_len);
    if (rejection_key)
        memcpy(rejection_key, output + in_len, RR_REJECTION_KEY_BYTES);
    rr_wipe(output, sizeof(output));
    return REGRSA_OK;
}
