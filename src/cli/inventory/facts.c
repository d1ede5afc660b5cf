/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "facts.h"

#include "cli/io/report.h"

#include <openssl/x509.h>
#include <regrsa_ec.h>

#include <time.h>

static json_t *name_in_certificate(const regrsa_chain *chain, regrsa_certificate_part part)
{
    size_t size = 0;
    const uint8_t *der = regrsa_chain_part(chain, &size, 0, part);
    X509_NAME *name = d2i_X509_NAME(NULL, &der, (long)size);
    BIO *text = BIO_new(BIO_s_mem());
    char *characters = NULL;

    if (name && text &&
        X509_NAME_print_ex(text, name, 0, XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB) >= 0 &&
        BIO_write(text, "", 1) == 1)
        BIO_get_mem_data(text, &characters);
    json_t *string = rr_json_text(characters);
    BIO_free(text);
    X509_NAME_free(name);
    return string;
}

static json_t *certificate_facts(const regrsa_chain *chain)
{
    if (!chain || regrsa_chain_count(chain) == 0)
        return json_null();

    time_t expiry = regrsa_chain_expiry(chain, 0);
    char date[32] = "";
    struct tm parts;
    if (gmtime_r(&expiry, &parts))
        (void)strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &parts);

    return rr_json_object((const struct rr_json_field[]){
        {"subject", name_in_certificate(chain, REGRSA_CERTIFICATE_SUBJECT)},
        {"issuer", name_in_certificate(chain, REGRSA_CERTIFICATE_ISSUER)},
        {"expires", rr_json_text(date)},
        {"expired", json_boolean(expiry < time(NULL))},
        {"matches", json_boolean(regrsa_chain_matches(chain))},
        {"chain_length", json_integer((json_int_t)regrsa_chain_count(chain))},
        {0},
    });
}

static json_t *restrictions(const regrsa_public_key *key)
{
    regrsa_hash hash = 0, mgf1_hash = 0;
    size_t salt = 0;
    regrsa_key_usage usage = regrsa_public_key_usage(key, &hash, &mgf1_hash, &salt);

    if (usage == REGRSA_USAGE_ANY)
        return json_null();
    return rr_json_object((const struct rr_json_field[]){
        {"padding", rr_json_text("pss")},
        {"hash", rr_json_text(regrsa_hash_name(hash))},
        {"mgf1", rr_json_text(regrsa_hash_name(mgf1_hash))},
        {"min_salt_length", hash ? json_integer((json_int_t)salt) : json_null()},
        {0},
    });
}

json_t *rr_key_facts(const regrsa_entry *entry, const char *name, const char *path)
{
    const regrsa_public_key *key = regrsa_entry_public(entry);
    char fingerprint[REGRSA_FINGERPRINT_SIZE], vault_id[REGRSA_VAULT_ID_TEXT_SIZE];
    regrsa_chain *chain;

    if (!rr_check(regrsa_public_key_fingerprint(key, fingerprint), "cannot describe \"%s\"", path))
        return NULL;
    bool parsed = regrsa_chain_parse(&chain, entry) == REGRSA_OK;
    json_t *certificate_error = rr_json_text(parsed ? NULL : regrsa_error_detail());
    json_t *facts = rr_json_object((const struct rr_json_field[]){
        {"name", rr_json_text(name)},
        {"path", rr_json_text(path)},
        {"type", rr_json_text(regrsa_key_type_name(regrsa_public_key_type(key)))},
        {"bits", json_integer(regrsa_public_key_bits(key))},
        {"fingerprint", rr_json_text(fingerprint)},
        {"vault_id", rr_json_text(regrsa_vault_id_text(vault_id, regrsa_public_key_vault_id(key)))},
        {"restrictions", restrictions(key)},
        {"uri", rr_json_text(name ? regrsa_entry_uri(entry) : NULL)},
        {"certificate", certificate_facts(chain)},
        {"certificate_error", certificate_error},
        {0},
    });

    regrsa_chain_free(chain);
    if (!facts)
        rr_refuse(NULL, "cannot describe \"%s\": out of memory", path);
    return facts;
}

const char *rr_certificate_state(const json_t *facts)
{
    const json_t *certificate = json_object_get(facts, "certificate");

    if (rr_fact(facts, "certificate_error"))
        return "unreadable";
    if (json_is_null(certificate))
        return "none";
    if (json_is_false(json_object_get(certificate, "matches")))
        return "does not match";
    return json_is_true(json_object_get(certificate, "expired")) ? "matches, expired" : "matches";
}
