// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "sec1.h"

#include "clear_key.h"
#include "lib/plaintext/keyfile/reader.h"
#include "lib/plaintext/keyfile/refusals.h"

#include <openssl/asn1t.h>
#include <openssl/ec.h>

typedef struct {
    int32_t version;
    ASN1_OCTET_STRING *scalar;
    ASN1_TYPE *parameters;
    ASN1_BIT_STRING *point;
} rr_sec1;

/* Also runs when the parser gives up half way. */
static int wipe_before_free(int operation, ASN1_VALUE **value, const ASN1_ITEM *type, void *unused)
{
    (void)type, (void)unused;
    if (operation == ASN1_OP_FREE_PRE) {
        const ASN1_OCTET_STRING *scalar = ((rr_sec1 *)*value)->scalar;

        if (scalar)
            OPENSSL_cleanse((void *)rr_octets(scalar).data, rr_octets(scalar).size);
    }
    return 1;
}

/* clang-format off */
ASN1_SEQUENCE_cb(rr_sec1, wipe_before_free) = {
    ASN1_EMBED(rr_sec1, version, INT32),
    ASN1_SIMPLE(rr_sec1, scalar, ASN1_OCTET_STRING),
    ASN1_EXP_OPT(rr_sec1, parameters, ASN1_ANY, 0),
    ASN1_EXP_OPT(rr_sec1, point, ASN1_BIT_STRING, 1),
} static_ASN1_SEQUENCE_END_cb(rr_sec1, rr_sec1)

static rr_sec1 *parse(struct rr_bytes der)
/* clang-format on */
{
    const uint8_t *cursor = der.data;

    return (rr_sec1 *)ASN1_item_d2i(NULL, &cursor, (long)der.size, ASN1_ITEM_rptr(rr_sec1));
}

static void release(rr_sec1 *parsed)
{
    ASN1_item_free((ASN1_VALUE *)parsed, ASN1_ITEM_rptr(rr_sec1));
}

bool rr_is_sec1(struct rr_bytes der)
{
    rr_sec1 *parsed = parse(der);
    const bool is_sec1 = parsed != NULL;

    release(parsed);
    return is_sec1;
}

/* Explicit parameters count as a named curve only if every one of them is that curve's. */
static regrsa_status identify_explicit_curve(int *curve, const ASN1_STRING *sequence)
{
    const uint8_t *cursor = rr_octets(sequence).data;
    EC_GROUP *group = d2i_ECPKParameters(NULL, &cursor, (long)rr_octets(sequence).size);

    *curve = group ? EC_GROUP_check_named_curve(group, 0, NULL) : NID_undef;
    EC_GROUP_free(group);
    return *curve > NID_undef ? REGRSA_OK
                              : rr_refuse_algorithm("on a curve with parameters of its own");
}

/* Gives NID_undef if there are no parameters. */
static regrsa_status identify_curve(int *curve, const ASN1_TYPE *parameters)
{
    char name[80] = RR_ON_THE_CURVE;
    const size_t length = strlen(name);

    *curve = NID_undef;
    if (parameters && parameters->type == V_ASN1_SEQUENCE)
        return identify_explicit_curve(curve, parameters->value.sequence);
    if (!parameters || parameters->type != V_ASN1_OBJECT)
        return REGRSA_OK;
    *curve = OBJ_obj2nid(parameters->value.object);
    if (*curve != NID_undef)
        return REGRSA_OK;
    OBJ_obj2txt(name + length, (int)(sizeof(name) - length), parameters->value.object, 0);
    return rr_refuse_algorithm(name);
}

static regrsa_status read_on_curve(EVP_PKEY **key, const rr_sec1 *parsed, int curve)
{
    RR_TRY(rr_ecdsa_from_scalar(key, curve, rr_octets(parsed->scalar)));
    return parsed->point ? rr_check_point(*key, rr_octets(parsed->point)) : REGRSA_OK;
}

/* Some tools leave the curve to an EC PARAMETERS block. The point shows which it is. */
static regrsa_status read_by_point(EVP_PKEY **key, const rr_sec1 *parsed)
{
    static const int curves[] = {NID_X9_62_prime256v1, NID_secp384r1};

    for (size_t i = 0; parsed->point && i < sizeof(curves) / sizeof(*curves); i++) {
        if (read_on_curve(key, parsed, curves[i]) == REGRSA_OK)
            return REGRSA_OK;
        EVP_PKEY_free(*key);
        *key = NULL;
    }
    return rr_fail_hint(REGRSA_ERR_FORMAT, "save it again as PKCS#8, with the tool that wrote it",
                        "its EC key names no curve, and has no public half on P-256 or P-384");
}

static regrsa_status read_parsed(EVP_PKEY **key, const rr_sec1 *parsed, const ASN1_TYPE *outer)
{
    int outer_curve, inner_curve;

    RR_TRY(identify_curve(&outer_curve, outer));
    RR_TRY(identify_curve(&inner_curve, parsed->parameters));
    if (outer_curve && inner_curve && outer_curve != inner_curve)
        return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE,
                            "its key is inconsistent: it names two curves");
    if (!outer_curve && !inner_curve)
        return read_by_point(key, parsed);
    return read_on_curve(key, parsed, outer_curve ? outer_curve : inner_curve);
}

regrsa_status rr_read_sec1(EVP_PKEY **key, struct rr_bytes der, const ASN1_TYPE *outer)
{
    rr_sec1 *parsed = parse(der);
    const regrsa_status status = parsed ? read_parsed(key, parsed, outer) : rr_refuse_damaged("EC");

    release(parsed);
    return status;
}

regrsa_status rr_read_ed25519_seed(EVP_PKEY **key, struct rr_bytes der)
{
    const uint8_t *cursor = der.data;
    ASN1_OCTET_STRING *seed = d2i_ASN1_OCTET_STRING(NULL, &cursor, (long)der.size);
    const regrsa_status status =
        seed ? rr_ed25519_from_seed(key, rr_octets(seed)) : rr_refuse_damaged("Ed25519");

    ASN1_STRING_clear_free(seed);
    return status;
}
