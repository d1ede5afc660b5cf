// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "vault_id.h"

#include "lib/base/crypto.h"
#include "lib/base/error.h"

#define SEPARATE_COPY "a copy of the vault that was rotated separately"

struct id {
    uint8_t random[6]; /* first, since listings show only the first digits */
    uint8_t family[8];
    uint16_t generation; /* starts anywhere, and wraps */
};

static_assert(sizeof(struct id) == RR_VAULT_ID_BYTES, "it overlays an id");

static struct id split(const uint8_t bytes[RR_VAULT_ID_BYTES])
{
    struct id id;

    memcpy(&id, bytes, sizeof(id));
    return id;
}

regrsa_status rr_vault_id_advance(uint8_t id[RR_VAULT_ID_BYTES])
{
    struct id next = split(id);

    RR_TRY(rr_random(next.random, sizeof(next.random)));
    next.generation++;
    memcpy(id, &next, sizeof(next));
    return REGRSA_OK;
}

bool regrsa_vault_ids_are_related(const uint8_t one[RR_VAULT_ID_BYTES],
                                  const uint8_t other[RR_VAULT_ID_BYTES])
{
    const struct id first = split(one), second = split(other);

    return memcmp(first.family, second.family, sizeof(first.family)) == 0;
}

/* Negative if `id` is the older one; 0 also if the two are unrelated. */
static int rotations_ahead(const uint8_t id[RR_VAULT_ID_BYTES],
                           const uint8_t vault_id[RR_VAULT_ID_BYTES])
{
    if (!regrsa_vault_ids_are_related(id, vault_id))
        return 0;
    return (int16_t)(split(id).generation - split(vault_id).generation);
}

regrsa_mismatch regrsa_explain_mismatch(const uint8_t held[RR_VAULT_ID_BYTES],
                                        const uint8_t vault_id[RR_VAULT_ID_BYTES])
{
    if (rotations_ahead(held, vault_id) < 0)
        return (regrsa_mismatch){
            "it is unlocked with a retired master key of the vault",
            "\"regrsa rewrap\" moves the keys and switches it; on a host without the vault, copy "
            "the moved keys there and run \"regrsa lock\" first"};
    if (rotations_ahead(held, vault_id) > 0)
        return (regrsa_mismatch){"it is unlocked with a newer master key than the vault has",
                                 "use the vault as its last rotation left it"};
    return (regrsa_mismatch){regrsa_vault_ids_are_related(held, vault_id)
                                 ? "it is unlocked with " SEPARATE_COPY
                                 : "it is unlocked with another vault",
                             "use that one, or run \"regrsa lock\" and then unlock this one"};
}

static regrsa_status report(const struct rr_key *key, const uint8_t vault_id[RR_VAULT_ID_BYTES],
                            const char *cause, const char *hint)
{
    char theirs[REGRSA_VAULT_ID_TEXT_SIZE];
    char ours[REGRSA_VAULT_ID_TEXT_SIZE];

    return rr_fail_hint(REGRSA_ERR_WRONG_VAULT, hint, "the key %s (%s, not %s)", cause,
                        regrsa_vault_id_text(theirs, key->vault_id),
                        regrsa_vault_id_text(ours, vault_id));
}

regrsa_status rr_report_key_not_in_vault(const struct rr_key *key,
                                         const uint8_t vault_id[RR_VAULT_ID_BYTES])
{
    if (rotations_ahead(key->vault_id, vault_id) > 0)
        return report(key, vault_id, "is sealed under a newer master key than the one in use",
                      "use the vault as its last rotation left it; then \"regrsa rewrap\" switches "
                      "an unlocked backend to it");
    return report(key, vault_id,
                  regrsa_vault_ids_are_related(key->vault_id, vault_id)
                      ? "belongs to " SEPARATE_COPY
                      : "belongs to another vault",
                  "use the vault that sealed it, or import the original key into this one");
}

regrsa_status rr_report_wrong_vault(const struct rr_key *key,
                                    const uint8_t vault_id[RR_VAULT_ID_BYTES])
{
    if (rotations_ahead(key->vault_id, vault_id) < 0)
        return report(key, vault_id, "is sealed under a master key that a rotation has retired",
                      "move it with \"regrsa rewrap FILE\"; reload a program that read it before "
                      "it was moved");
    return rr_report_key_not_in_vault(key, vault_id);
}
