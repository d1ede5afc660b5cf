// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "private.h"

#include "core/rsa/request.h"

regrsa_status rr_rsa_private(const regrsa_key *key, uint8_t *out, const uint8_t *in,
                             bool with_rejection_key)
{
    return rr_key_run(key, rr_rsa_request(&key->public_half.sealed, out, in, with_rejection_key));
}

regrsa_status rr_key_check_unrestricted(const regrsa_key *key, const char *action)
{
    if (rr_rsa(&key->public_half.sealed)->usage == RR_USAGE_ANY)
        return REGRSA_OK;
    return rr_fail_hint(REGRSA_ERR_KEY_USAGE, "use it only to sign with PSS padding",
                        "an RSA-PSS key cannot %s", action);
}

regrsa_status regrsa_private_raw(const regrsa_key *key, uint8_t *out, size_t out_cap,
                                 const uint8_t *in, size_t in_len)
{
    if (!key || !out || (!in && in_len))
        return rr_fail_null();
    RR_TRY(rr_key_check_rsa(key, "do RSA's raw operation"));
    RR_TRY(rr_key_check_unrestricted(key, "be used without padding"));
    if (!in || in_len != regrsa_key_size(key))
        return rr_fail_input_size(key, in_len);
    RR_TRY(rr_check_capacity(out_cap, in_len));
    return rr_rsa_private(key, out, in, false);
}
