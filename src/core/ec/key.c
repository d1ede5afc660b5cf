// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "../engine.h"
#include "request.h"

const struct rr_curve *rr_curve_of(const struct rr_key *key)
{
    static const struct rr_curve curves[RR_KEY_TYPES] = {
        [RR_KEY_P256] = {32, 64, 32, RR_ECDSA_SIGN},
        [RR_KEY_P384] = {48, 96, 48, RR_ECDSA_SIGN},
        [RR_KEY_ED25519] = {32, 32, 96, RR_ED25519_SIGN},
    };
    const uint8_t type = key->type;

    return type < RR_KEY_TYPES && curves[type].number_bytes ? &curves[type] : NULL;
}

void rr_ec_blank_key(union rr_ec_key *key, enum rr_key_type_id type,
                     const uint8_t vault_id[RR_VAULT_ID_BYTES])
{
    memset(key, 0, sizeof(*key));
    memcpy(key->header.magic, RR_KEY_MAGIC, sizeof(key->header.magic));
    key->header.version = RR_EC_KEY_VERSION;
    key->header.type = (uint8_t)type;
    memcpy(key->header.vault_id, vault_id, RR_VAULT_ID_BYTES);
}

static enum rr_key_defect validate(const struct rr_key *key, size_t size)
{
    static const uint8_t no_parameters[sizeof(key->parameters)];

    if (size != rr_key_bytes(key))
        return RR_KEY_BAD_LENGTH;
    if (memcmp(key->parameters, no_parameters, sizeof(no_parameters)) != 0)
        return RR_KEY_BAD_FIELD;
    return RR_KEY_WELL_FORMED;
}

static size_t public_bytes(const struct rr_key *key)
{
    const struct rr_curve *curve = rr_curve_of(key);

    return sizeof(*key) + (curve ? curve->public_bytes : 0);
}

static size_t secret_bytes(const struct rr_key *key)
{
    const struct rr_curve *curve = rr_curve_of(key);

    return curve ? curve->secret_bytes : 0;
}

#define KEY_TYPE(curve, slot_bytes)                                                                \
    const struct rr_key_type rr_##curve##_key_type = {                                             \
        .version = RR_EC_KEY_VERSION,                                                              \
        .validate = validate,                                                                      \
        .public_bytes = public_bytes,                                                              \
        .secret_bytes = secret_bytes,                                                              \
        .work_bytes = offsetof(struct rr_work, slots) + (slot_bytes),                              \
        .engines = rr_##curve##_engines,                                                           \
        .check_request = rr_ec_check_request,                                                      \
        .write_input = rr_ec_write_input,                                                          \
        .read_output = rr_ec_read_output,                                                          \
    }

KEY_TYPE(p256, 0);
KEY_TYPE(p384, 0);
KEY_TYPE(ed25519, RR_TWINNED_BYTES + RR_ED25519_SLOTS * sizeof(struct rr_ed25519_slot));
