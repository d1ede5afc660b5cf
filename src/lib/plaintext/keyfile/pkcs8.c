/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "pkcs8.h"

#include "decrypt.h"
#include "lib/plaintext/ec/clear_key.h"
#include "lib/plaintext/ec/sec1.h"
#include "lib/plaintext/rsa/numbers.h"
#include "refusals.h"

#include <openssl/asn1t.h>
#include <openssl/rsa.h>

enum { PSS_DEFAULT_SALT_BYTES = 20, PSS_TRAILER = 1 };

/* Also runs when the parser gives up half way. */
static int wipe_before_free(int operation, ASN1_VALUE **value, const ASN1_ITEM *type, void *unused)
{
    (void)type, (void)unused;
    if (operation == ASN1_OP_FREE_PRE) {
        const ASN1_OCTET_STRING *key = ((rr_pkcs8 *)*value)->key;

        if (key)
            OPENSSL_cleanse((void *)rr_octets(key).data, rr_octets(key).size);
    }
    return 1;
}

/* clang-format off */
ASN1_SEQUENCE_cb(rr_pkcs8, wipe_before_free) = {
    ASN1_SIMPLE(rr_pkcs8, version, ASN1_INTEGER),
    ASN1_SIMPLE(rr_pkcs8, algorithm, X509_ALGOR),
    ASN1_SIMPLE(rr_pkcs8, key, ASN1_OCTET_STRING),
    ASN1_IMP_SET_OF_OPT(rr_pkcs8, attributes, ASN1_ANY, 0),
    ASN1_IMP_OPT(rr_pkcs8, public_key, ASN1_BIT_STRING, 1),
} static_ASN1_SEQUENCE_END_cb(rr_pkcs8, rr_pkcs8)

rr_pkcs8 *rr_pkcs8_parse(const uint8_t *der, size_t size)
/* clang-format on */
{
    return (rr_pkcs8 *)ASN1_item_d2i(NULL, &der, (long)size, ASN1_ITEM_rptr(rr_pkcs8));
}

void rr_pkcs8_free(rr_pkcs8 *info)
{
    ASN1_item_free((ASN1_VALUE *)info, ASN1_ITEM_rptr(rr_pkcs8));
}

static int hash_nid(const X509_ALGOR *hash)
{
    return hash ? OBJ_obj2nid(hash->algorithm) : NID_sha1;
}

static int mgf1_hash_nid(const X509_ALGOR *mask)
{
    if (!mask)
        return NID_sha1;
    if (OBJ_obj2nid(mask->algorithm) != NID_mgf1)
        return NID_undef;

    X509_ALGOR *hash = ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(X509_ALGOR), mask->parameter);
    int nid = hash ? hash_nid(hash) : NID_undef;
    X509_ALGOR_free(hash);
    return nid;
}

static regrsa_status refuse_restriction(const char *restriction)
{
    return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, RR_HINT_KEYGEN,
                        "it is an RSA key that is restricted to %s, and regrsa cannot keep that "
                        "restriction",
                        restriction);
}

/* libcrypto's RSA-PSS keys know only SHA-1 and SHA-2, and take any other hash for SHA-1. */
static regrsa_status check_pss_hash(int nid)
{
    regrsa_hash hash;

    if (nid == NID_undef)
        return refuse_restriction("PSS with an unknown hash or mask function");
    if (regrsa_hash_from_name(&hash, OBJ_nid2sn(nid)) != REGRSA_OK || hash > REGRSA_HASH_SHA512_256)
        return refuse_restriction(OBJ_nid2sn(nid));
    return REGRSA_OK;
}

static regrsa_status read_pss_limits(struct rr_pss_limits *limits, const ASN1_TYPE *encoded)
{
    if (!encoded)
        return REGRSA_OK;

    RSA_PSS_PARAMS *pss = ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(RSA_PSS_PARAMS), encoded);
    if (!pss)
        return refuse_restriction("PSS with parameters of an unknown form");
    long salt = pss->saltLength ? ASN1_INTEGER_get(pss->saltLength) : PSS_DEFAULT_SALT_BYTES;
    long trailer = pss->trailerField ? ASN1_INTEGER_get(pss->trailerField) : PSS_TRAILER;
    limits->hash_nid = hash_nid(pss->hashAlgorithm);
    limits->mgf1_hash_nid = mgf1_hash_nid(pss->maskGenAlgorithm);
    RSA_PSS_PARAMS_free(pss);

    if (salt < 0 || salt > REGRSA_MAX_KEY_SIZE)
        return refuse_restriction("PSS with a salt that cannot fit");
    if (trailer != PSS_TRAILER)
        return refuse_restriction("PSS with an unknown trailer");
    limits->min_salt_bytes = (int)salt;
    RR_TRY(check_pss_hash(limits->hash_nid));
    return check_pss_hash(limits->mgf1_hash_nid);
}

static regrsa_status refuse_algorithm(const ASN1_OBJECT *algorithm)
{
    char name[80];

    switch (OBJ_obj2nid(algorithm)) {
    case NID_rsaesOaep:
        return refuse_restriction("OAEP");
    case NID_dsa:
        return rr_refuse_algorithm("DSA");
    case NID_dhKeyAgreement:
        return rr_refuse_algorithm("Diffie-Hellman");
    default:
        return rr_refuse_algorithm(OBJ_obj2txt(name, sizeof name, algorithm, 0) > 0 ? name
                                                                                    : "unknown");
    }
}

regrsa_status rr_read_pkcs8(struct rr_reader *reader, const X509_ALGOR *algorithm,
                            struct rr_bytes key)
{
    int nid = OBJ_obj2nid(algorithm->algorithm);

    if (nid == NID_X9_62_id_ecPublicKey)
        return rr_read_sec1(&reader->curve_key, key, algorithm->parameter);
    if (nid == NID_ED25519)
        return rr_read_ed25519_seed(&reader->curve_key, key);
    if (nid != NID_rsaEncryption && nid != NID_rsa && nid != NID_rsassaPss)
        return refuse_algorithm(algorithm->algorithm);
    reader->numbers = rr_numbers_parse(key.data, key.size);
    if (!reader->numbers)
        return rr_refuse_damaged("PKCS#8");
    reader->is_pss = nid == NID_rsassaPss;
    return reader->is_pss ? read_pss_limits(&reader->pss, algorithm->parameter) : REGRSA_OK;
}

regrsa_status rr_read_parsed_pkcs8(struct rr_reader *reader, const rr_pkcs8 *info)
{
    RR_TRY(rr_read_pkcs8(reader, info->algorithm, rr_octets(info->key)));
    return reader->curve_key && info->public_key
               ? rr_check_point(reader->curve_key, rr_octets(info->public_key))
               : REGRSA_OK;
}

regrsa_status rr_read_encrypted_pkcs8(struct rr_reader *reader, const X509_SIG *encrypted)
{
    const ASN1_OCTET_STRING *data;
    const X509_ALGOR *scheme;
    struct rr_clear_text clear;

    X509_SIG_get0(encrypted, &scheme, &data);
    RR_TRY(rr_decrypt_scheme(reader, &clear, scheme, data));

    rr_pkcs8 *info = rr_pkcs8_parse(clear.data, clear.size);
    rr_clear_text_free(&clear);
    regrsa_status status = info ? rr_read_parsed_pkcs8(reader, info) : rr_refuse_damaged("PKCS#8");
    rr_pkcs8_free(info);
    return status;
}
