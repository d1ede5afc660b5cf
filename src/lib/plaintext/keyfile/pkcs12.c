/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * PKCS#12 (RFC 7292). Walks every bag, since PKCS12_parse() would silently take the first key.
 *
 * The MAC, the certificates and the key can each have a passphrase of their own. Only the key's is
 * needed: the certificates are not kept, and every number of the key is checked.
 */
#include "cost.h"
#include "decrypt.h"
#include "refusals.h"

struct bundle_walk {
    struct rr_reader *reader;
    struct rr_cost cost;
    bool is_survey;      /* adds up the work of what is not hidden by encryption, and does none */
    bool is_hidden;      /* inside a part that the survey could not see into */
    bool skipped_a_part; /* which the passphrase does not open */
};

static regrsa_status read_clear_key(struct rr_reader *reader, const PKCS8_PRIV_KEY_INFO *info)
{
    const X509_ALGOR *algorithm;
    const uint8_t *key;
    int size;

    if (!PKCS8_pkey_get0(NULL, &key, &size, &algorithm, info))
        return rr_refuse_damaged("PKCS#8");
    return rr_read_pkcs8(reader, algorithm, (struct rr_bytes){key, (size_t)size});
}

static regrsa_status read_key_bag(struct bundle_walk *walk, const PKCS12_SAFEBAG *bag)
{
    const X509_SIG *encrypted = PKCS12_SAFEBAG_get0_pkcs8(bag);
    const X509_ALGOR *scheme;

    walk->reader->has_key_bag = true;
    if (rr_reader_has_key(walk->reader))
        return rr_refuse_several_keys();
    if (encrypted && (walk->is_survey || walk->is_hidden)) {
        X509_SIG_get0(encrypted, &scheme, NULL);
        RR_TRY(rr_cost_add_scheme(&walk->cost, scheme));
    }
    if (walk->is_survey)
        return REGRSA_OK;
    return encrypted ? rr_read_encrypted_pkcs8(walk->reader, encrypted)
                     : read_clear_key(walk->reader, PKCS12_SAFEBAG_get0_p8inf(bag));
}

/* NOLINTNEXTLINE(misc-no-recursion): libcrypto's parser has already bounded the nesting. */
static regrsa_status read_bags(struct bundle_walk *walk, const STACK_OF(PKCS12_SAFEBAG) * bags)
{
    for (int i = 0; i < sk_PKCS12_SAFEBAG_num(bags); i++) {
        const PKCS12_SAFEBAG *bag = sk_PKCS12_SAFEBAG_value(bags, i);
        int kind = PKCS12_SAFEBAG_get_nid(bag);

        if (kind == NID_keyBag || kind == NID_pkcs8ShroudedKeyBag)
            RR_TRY(read_key_bag(walk, bag));
        else if (kind == NID_safeContentsBag)
            RR_TRY(read_bags(walk, PKCS12_SAFEBAG_get0_safes(bag)));
    }
    return REGRSA_OK;
}

static regrsa_status read_contents(struct bundle_walk *walk, const uint8_t *der, size_t size)
{
    STACK_OF(PKCS12_SAFEBAG) *bags =
        (void *)ASN1_item_d2i(NULL, &der, (long)size, ASN1_ITEM_rptr(PKCS12_SAFEBAGS));
    regrsa_status status = bags ? read_bags(walk, bags) : rr_refuse_damaged("PKCS#12");

    sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free);
    return status;
}

static regrsa_status read_encrypted_part(struct bundle_walk *walk, const PKCS7_ENC_CONTENT *part)
{
    struct rr_clear_text clear;

    if (!part->enc_data)
        return rr_refuse_damaged("PKCS#12");
    if (walk->is_survey)
        return rr_cost_add_scheme(&walk->cost, part->algorithm);

    regrsa_status status = rr_decrypt_scheme(walk->reader, &clear, part->algorithm, part->enc_data);
    if (status == REGRSA_ERR_PASSPHRASE && walk->reader->has_asked) {
        walk->skipped_a_part = true;
        return REGRSA_OK;
    }
    RR_TRY(status);
    walk->is_hidden = true;
    status = read_contents(walk, clear.data, clear.size);
    walk->is_hidden = false;
    rr_clear_text_free(&clear);
    return status;
}

static regrsa_status read_parts(struct bundle_walk *walk, const STACK_OF(PKCS7) * parts)
{
    for (int i = 0; i < sk_PKCS7_num(parts); i++) {
        const PKCS7 *part = sk_PKCS7_value(parts, i);

        if (part->d.ptr && PKCS7_type_is_encrypted(part))
            RR_TRY(read_encrypted_part(walk, part->d.encrypted->enc_data));
        else if (part->d.ptr && PKCS7_type_is_data(part))
            RR_TRY(read_contents(walk, rr_octets(part->d.data).data, rr_octets(part->d.data).size));
        else if (PKCS7_type_is_enveloped(part))
            return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, RR_HINT_REENCRYPT,
                                "it is PKCS#12 that is encrypted to a certificate, not under a "
                                "passphrase");
        else
            return rr_refuse_damaged("PKCS#12");
    }
    return REGRSA_OK;
}

static regrsa_status survey(struct bundle_walk *walk, const PKCS12 *bundle,
                            const STACK_OF(PKCS7) * parts)
{
    const X509_ALGOR *mac_algorithm;
    const ASN1_INTEGER *iterations;

    PKCS12_get0_mac(NULL, &mac_algorithm, NULL, &iterations, bundle);
    if (mac_algorithm) {
        RR_TRY(rr_cost_add_iterations(&walk->cost, iterations));
        RR_TRY(rr_cost_add_scheme(&walk->cost, mac_algorithm));
    }
    walk->is_survey = true;
    RR_TRY(read_parts(walk, parts));
    walk->is_survey = false;
    return REGRSA_OK;
}

/* One that libcrypto may be unable to compute, such as PBMAC1, says nothing about a passphrase. */
static bool has_plain_mac(const PKCS12 *bundle)
{
    const X509_ALGOR *algorithm;

    PKCS12_get0_mac(NULL, &algorithm, NULL, NULL, bundle);
    return algorithm && EVP_get_digestbyobj(algorithm->algorithm);
}

static bool mac_accepts(PKCS12 *bundle, struct rr_spelling passphrase)
{
    return PKCS12_mac_present(bundle) &&
           PKCS12_verify_mac(bundle, passphrase.bytes, passphrase.length) == 1;
}

/* A bundle "without a passphrase" has an empty one, which tools encode in two ways. */
static bool try_empty_passphrase(struct rr_reader *reader, PKCS12 *bundle)
{
    static const struct rr_spelling empty[] = {{"", 0}, {NULL, 0}};

    for (size_t i = 0; i < sizeof empty / sizeof *empty; i++) {
        if (reader->spelling_count == 0 && mac_accepts(bundle, empty[i])) {
            reader->spellings[reader->spelling_count++] = empty[i];
            return true;
        }
    }
    return false;
}

/* Whether the passphrase that was given opens anything at all. */
static bool opens_some_part(const struct rr_reader *reader, PKCS12 *bundle, bool mac_is_empty)
{
    if (mac_is_empty)
        return false;
    for (size_t i = 0; !reader->has_decrypted && i < reader->spelling_count; i++)
        if (mac_accepts(bundle, reader->spellings[i]))
            return true;
    return reader->has_decrypted;
}

static regrsa_status read_bundle(struct rr_reader *reader, PKCS12 *bundle,
                                 const STACK_OF(PKCS7) * parts)
{
    struct bundle_walk walk = {.reader = reader};

    RR_TRY(survey(&walk, bundle, parts));

    const bool mac_is_empty = try_empty_passphrase(reader, bundle);
    const bool mac_is_locked = has_plain_mac(bundle) && !mac_is_empty;
    if (mac_is_locked)
        RR_TRY(rr_reader_ask(reader));

    const regrsa_status status = read_parts(&walk, parts);
    if (status == REGRSA_ERR_PASSPHRASE ||
        (status == REGRSA_OK && !rr_reader_has_key(reader) && walk.skipped_a_part))
        return opens_some_part(reader, bundle, mac_is_empty)
                   ? rr_fail_hint(
                         REGRSA_ERR_PASSPHRASE,
                         "give the key's own passphrase, which Java calls the key password",
                         "the passphrase opens its MAC or its certificates, but the key "
                         "has another")
                   : rr_refuse_passphrase();
    RR_TRY(status);
    if (!rr_reader_has_key(reader))
        return rr_refuse_public("PKCS#12 certificates");
    return mac_is_locked && !opens_some_part(reader, bundle, false) ? rr_refuse_passphrase()
                                                                    : REGRSA_OK;
}

regrsa_status rr_read_pkcs12(struct rr_reader *reader, PKCS12 *bundle)
{
    STACK_OF(PKCS7) *parts = PKCS12_unpack_authsafes(bundle);

    reader->is_pkcs12 = true;
    if (!parts)
        return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_REENCRYPT,
                            "its PKCS#12 contents cannot be read: they are signed, or malformed");
    const regrsa_status status = read_bundle(reader, bundle, parts);
    sk_PKCS7_pop_free(parts, PKCS7_free);
    return status;
}
