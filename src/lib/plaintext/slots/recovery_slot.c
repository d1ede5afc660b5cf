// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A slot for a random key that people write down. It is too long to guess, so it needs no KDF. */
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/plaintext/confine.h"
#include "slot.h"

#include <sodium.h>

enum {
    KEY_BYTES = 20,
    GROUP_BYTES = 2,
    GROUP_CHARACTERS = 2 * GROUP_BYTES + 1, /* with the hyphen or the line's end */
    GROUPS = KEY_BYTES / GROUP_BYTES,
};

struct showing {
    const regrsa_new_slot *request;
    char line[GROUPS * GROUP_CHARACTERS];
};

static regrsa_status derive_secret(uint8_t secret[RR_SLOT_SECRET_BYTES],
                                   const uint8_t key[KEY_BYTES])
{
    return rr_digest(secret, REGRSA_HASH_SHA256, &(struct rr_bytes){key, KEY_BYTES}, 1);
}

static regrsa_status show(void *argument)
{
    const struct showing *job = argument;

    return job->request->show_recovery_key(job->request->user, job->line, sizeof(job->line));
}

static regrsa_status make_slot(struct rr_slot *slot, uint8_t secret[RR_SLOT_SECRET_BYTES],
                               const regrsa_new_slot *request, const regrsa_config *config)
{
    struct showing job = {.request = request};
    uint8_t key[KEY_BYTES];

    (void)slot, (void)config;
    RR_TRY(rr_random(key, sizeof(key)));
    for (size_t i = 0; i < GROUPS; i++) {
        char *group = job.line + i * GROUP_CHARACTERS;

        sodium_bin2hex(group, GROUP_CHARACTERS, key + i * GROUP_BYTES, GROUP_BYTES);
        group[GROUP_CHARACTERS - 1] = i + 1 < GROUPS ? '-' : '\n';
    }
    RR_TRY(derive_secret(secret, key));
    return rr_call_outside(show, &job);
}

/* It is copied by hand, so case, hyphens and white space do not count. */
static regrsa_status open_slot(const struct rr_slot *slot, uint8_t secret[RR_SLOT_SECRET_BYTES],
                               const struct rr_credential *credential)
{
    const struct rr_passphrase *typed = credential->passphrase;
    uint8_t key[KEY_BYTES];
    size_t size = 0;

    (void)slot;
    if (sodium_hex2bin(key, sizeof(key), typed->bytes, typed->length, "- \t\r\n", &size, NULL) ||
        size != sizeof(key))
        return REGRSA_ERR_PASSPHRASE;
    return derive_secret(secret, key);
}

const struct rr_slot_type rr_recovery_slot = {
    .kind = REGRSA_SLOT_RECOVERY,
    .takes_passphrase = true,
    .make = make_slot,
    .open = open_slot,
};
