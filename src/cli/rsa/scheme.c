/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "scheme.h"

#include "cli/arguments.h"

#include <string.h>

static const char *const padding_names[] = {"pkcs1", "pss", NULL};

regrsa_scheme rr_default_scheme(const regrsa_public_key *key)
{
    regrsa_scheme scheme = RR_DEFAULT_SCHEME;
    size_t min_salt = 0;
    regrsa_key_usage usage =
        regrsa_public_key_usage(key, &scheme.hash, &scheme.mgf1_hash, &min_salt);

    if (usage != REGRSA_USAGE_ANY)
        scheme.padding = REGRSA_PADDING_PSS;
    if (usage == REGRSA_USAGE_PSS_RESTRICTED)
        scheme.salt_len = (int)min_salt;
    return scheme;
}

static bool parse_salt_length(const struct rr_call *call, int *salt_length)
{
    const char *text = rr_option(call, "salt-length");
    unsigned int bytes = 0;

    if (!text)
        return true;
    if (strcmp(text, "digest") == 0)
        *salt_length = REGRSA_SALT_DIGEST;
    else if (strcmp(text, "max") == 0)
        *salt_length = REGRSA_SALT_MAX;
    else if (rr_option_number(call, "salt-length", &bytes, 0, REGRSA_MAX_KEY_SIZE))
        *salt_length = (int)bytes;
    else
        return false;
    return true;
}

bool rr_parse_scheme(const struct rr_call *call, regrsa_scheme *scheme)
{
    unsigned int is_pss = scheme->padding == REGRSA_PADDING_PSS;

    if (!rr_option_choice(call, "padding", &is_pss, padding_names))
        return false;
    scheme->padding = is_pss ? REGRSA_PADDING_PSS : REGRSA_PADDING_PKCS1;
    return rr_option_hash(call, "hash", &scheme->hash) &&
           rr_option_hash(call, "mgf1", &scheme->mgf1_hash) &&
           parse_salt_length(call, &scheme->salt_len) &&
           (is_pss || (rr_option_absent(call, "salt-length", "--padding pss") &&
                       rr_option_absent(call, "mgf1", "--padding pss")));
}

bool rr_check_scheme_options(const struct rr_call *call)
{
    return rr_parse_scheme(call, &(regrsa_scheme){.padding = REGRSA_PADDING_PSS});
}
