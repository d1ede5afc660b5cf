/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "sealing.h"

#include "cli/arguments.h"
#include "cli/rsa/new_key.h"
#include "lib/private/key_type.h"
#include "output.h"
#include "report.h"

void rr_announce_sealed_key(const char *path, const uint8_t *sealed, size_t size)
{
    regrsa_public_key *key;

    if (!rr_check(regrsa_public_key_parse(&key, sealed, size), "cannot read the sealed key back"))
        return;
    const regrsa_key_type type = regrsa_public_key_type(key);
    const unsigned int bits = regrsa_public_key_bits(key);
    const bool is_pss = regrsa_public_key_usage(key, NULL, NULL, NULL) != REGRSA_USAGE_ANY;
    regrsa_public_key_free(key);

    if (type != REGRSA_KEY_RSA) {
        rr_note("sealed %s %s key in \"%s\"", type == REGRSA_KEY_ED25519 ? "an" : "a",
                regrsa_key_type_title(type), path);
        return;
    }
    rr_note("sealed a %u-bit %s key in \"%s\"", bits, is_pss ? "RSA-PSS" : "RSA", path);
    rr_warn_if_rsa_is_weak(bits);
}

bool rr_save_sealed_key(const struct rr_call *call, const uint8_t *sealed, size_t size)
{
    if (!rr_output_write(call, sealed, size, RR_PRIVATE))
        return false;
    rr_announce_sealed_key(rr_option(call, "output"), sealed, size);
    return true;
}
