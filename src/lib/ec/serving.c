// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "lib/private/curve_serving.h"

#include "keygen.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/key/key.h"
#include "sign.h"

regrsa_status regrsa_agent_sign(const regrsa_vault *vault, uint8_t *out, size_t *out_len,
                                const uint8_t *sealed, size_t sealed_len, const uint8_t *in,
                                size_t in_len)
{
    RR_KEEP_HOST_STATE;
    regrsa_public_key key;
    struct rr_request request;

    RR_TRY(rr_public_key_copy_content(&key, sealed, sealed_len));
    if (!rr_curve_of(&key.sealed))
        return rr_refuse_key_type(&key.sealed, "make ECDSA or Ed25519 signatures");
    RR_TRY(rr_ec_signing_request(&request, &key.sealed, out, in, in_len));
    *out_len = request.output_size;
    return vault->backend->run(vault->state, &request);
}

regrsa_status regrsa_agent_generate(const regrsa_vault *vault, uint8_t *out, size_t *out_len,
                                    regrsa_key_type type)
{
    RR_KEEP_HOST_STATE;
    union rr_ec_key key;

    RR_TRY(rr_ec_generate(&key, vault->backend, vault->state, type));
    *out_len = rr_key_bytes(&key.header);
    memcpy(out, key.bytes, *out_len);
    return REGRSA_OK;
}
