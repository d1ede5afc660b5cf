/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "sealing.h"

#include "cli/arguments.h"
#include "cli/rsa/new_key.h"
#include "lib/private/key_type.h"
#include "output.h"
#include "report.h"

bool rr_save_sealed_key(const struct rr_call *call, const uint8_t *sealed, size_t size)
{
    return rr_save_sealed_key_in(call, NULL, sealed, size);
}

bool rr_save_sealed_key_in(const struct rr_call *call, struct rr_bundle *bundle,
                           const uint8_t *sealed, size_t size)
{
    regrsa_public_key *key;

    if (!rr_check(regrsa_public_key_parse(&key, sealed, size), "cannot read the sealed key back"))
        return false;
    regrsa_key_type type = regrsa_public_key_type(key);
    unsigned int bits = regrsa_public_key_bits(key);
    bool is_pss = regrsa_public_key_usage(key, NULL, NULL, NULL) != REGRSA_USAGE_ANY;
    regrsa_public_key_free(key);

    if (bundle ? !rr_bundle_save(bundle, sealed, size)
               : !rr_output_write(call, sealed, size, RR_PRIVATE))
        return false;
    if (type != REGRSA_KEY_RSA) {
        rr_note("sealed %s %s key in \"%s\"", type == REGRSA_KEY_ED25519 ? "an" : "a",
                regrsa_key_type_title(type), rr_option(call, "output"));
        return true;
    }
    rr_note("sealed a %u-bit %s key in \"%s\"", bits, is_pss ? "RSA-PSS" : "RSA",
            rr_option(call, "output"));
    rr_warn_if_rsa_is_weak(bits);
    return true;
}
