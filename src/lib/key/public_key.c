// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "public_key.h"

#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/ec/public_key.h"
#include "lib/pem/armour.h"
#include "lib/rsa/public_key.h"
#include "public_type.h"

#include <stdlib.h>

const struct rr_public_type *rr_public_type_of(const struct rr_key *sealed)
{
    static const struct rr_public_type *const types[RR_KEY_TYPES] = {
        [RR_KEY_RSA] = &rr_rsa_public_type,
        [RR_KEY_P256] = &rr_ecdsa_public_type,
        [RR_KEY_P384] = &rr_ecdsa_public_type,
        [RR_KEY_ED25519] = &rr_ed25519_public_type,
    };

    /* A key can change after its validation; the engine then refuses it. */
    return types[sealed->type < RR_KEY_TYPES ? sealed->type : RR_KEY_RSA];
}

static regrsa_status report_not_sealed(const uint8_t *text, size_t size)
{
    static const char private_key[] = "PRIVATE KEY-----";

    if (size > 0 && memmem(text, size, private_key, strlen(private_key)))
        return rr_fail_hint(REGRSA_ERR_NOT_SEALED, "seal it with \"regrsa import\"",
                            "this is an ordinary private key, not a sealed key");
    return rr_fail_hint(REGRSA_ERR_NOT_SEALED, "\"regrsa import\" and \"regrsa keygen\" make one",
                        "not a sealed key: it has no \"BEGIN " REGRSA_SEALED_KEY_LABEL "\" line");
}

static regrsa_status extract_content(regrsa_public_key *key, size_t *length, const uint8_t *text,
                                     size_t size)
{
    const size_t magic_size = sizeof(key->sealed.magic);

    if (size > REGRSA_MAX_FILE_SIZE)
        return rr_fail(REGRSA_ERR_LIMIT, "the sealed key's file is larger than 1 MiB");

    const enum rr_armour_result armour = rr_dearmour(key->content, sizeof(key->content), length,
                                                     text, size, REGRSA_SEALED_KEY_LABEL);
    if (armour != RR_ARMOUR_ABSENT)
        return armour == RR_ARMOUR_OK ? REGRSA_OK : rr_report_armour(armour, "the sealed key");
    if (size < magic_size || memcmp(text, RR_KEY_MAGIC, magic_size) != 0)
        return report_not_sealed(text, size);
    memcpy(key->content, text, size < sizeof(key->content) ? size : sizeof(key->content));
    *length = size;
    return REGRSA_OK;
}

static regrsa_status check_content(const struct rr_key *sealed, size_t length)
{
    /* Past the buffer's size the length is wrong, and only the header is read. */
    switch (rr_key_validate(sealed, length)) {
    case RR_KEY_WELL_FORMED:
        break;
    case RR_KEY_BAD_VERSION:
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, "upgrade regrsa, or " RR_HINT_RESTORE,
                            "the sealed key has format version %u: it is newer or damaged",
                            sealed->version);
    case RR_KEY_BAD_LENGTH:
        return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE,
                            "the sealed key is truncated or damaged: %zu bytes is the wrong length",
                            length);
    default:
        return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE,
                            "the sealed key was altered or damaged: its public part is invalid");
    }

    const struct rr_public_type *type = rr_public_type_of(sealed);
    return type->check ? type->check(sealed) : REGRSA_OK;
}

regrsa_status rr_public_key_parse(regrsa_public_key *key, const uint8_t *text, size_t size)
{
    size_t length = 0;

    if (!text && size)
        return rr_fail(REGRSA_ERR_ARGUMENT, "the sealed key is a null pointer");
    RR_TRY(extract_content(key, &length, text, size));
    RR_TRY(check_content(&key->sealed, length));
    rr_public_type_of(&key->sealed)->decode(key);
    return REGRSA_OK;
}

regrsa_status rr_public_key_copy_content(regrsa_public_key *key, const uint8_t *content,
                                         size_t size)
{
    memcpy(key->content, content, size < sizeof(key->content) ? size : sizeof(key->content));
    return check_content(&key->sealed, size);
}

regrsa_status regrsa_public_key_parse(regrsa_public_key **public_key, const uint8_t *sealed,
                                      size_t sealed_len)
{
    RR_KEEP_HOST_STATE;

    if (!public_key)
        return rr_fail_null();
    *public_key = malloc(sizeof(**public_key));
    if (!*public_key)
        return rr_fail_memory();

    const regrsa_status status = rr_public_key_parse(*public_key, sealed, sealed_len);
    if (status != REGRSA_OK) {
        free(*public_key);
        *public_key = NULL;
    }
    return status;
}

void regrsa_public_key_free(regrsa_public_key *public_key)
{
    free(public_key);
}

unsigned int regrsa_public_key_bits(const regrsa_public_key *public_key)
{
    return rr_public_type_of(&public_key->sealed)->bits(&public_key->sealed);
}

const uint8_t *regrsa_public_key_vault_id(const regrsa_public_key *public_key)
{
    return public_key->sealed.vault_id;
}
