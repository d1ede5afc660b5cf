/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "refusals.h"

static _Thread_local char refused_algorithm[64];

char *rr_refused_algorithm(void)
{
    return refused_algorithm;
}

regrsa_status rr_refuse_algorithm(const char *algorithm)
{
    regrsa_clean_text(refused_algorithm, sizeof refused_algorithm, algorithm);
    return rr_fail_hint(
        REGRSA_ERR_UNSUPPORTED, "create a new key with \"regrsa keygen --type TYPE -o FILE\"",
        "its key is %s; only RSA, P-256, P-384 and Ed25519 keys can be sealed", algorithm);
}

regrsa_status rr_refuse_public(const char *what)
{
    return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, RR_HINT_PRIVATE_KEY,
                        "it holds %s, but no private key", what);
}

regrsa_status rr_refuse_several_keys(void)
{
    return rr_fail_hint(REGRSA_ERR_FORMAT, "put each key in a file of its own, and import each",
                        "it holds several private keys");
}

regrsa_status rr_refuse_damaged(const char *format_name)
{
    return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE, "its %s data is truncated or damaged",
                        format_name);
}

regrsa_status rr_refuse_passphrase(void)
{
    return rr_fail_hint(REGRSA_ERR_PASSPHRASE,
                        "give the passphrase that the key file was saved with, not the vault's; a "
                        "passphrase file counts whole, but for one final line ending",
                        "wrong passphrase for the key file, or the file is damaged");
}
