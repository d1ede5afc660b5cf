/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The doctor's trial signatures. RSA keys use PSS, which every one of them allows. */
#include "cli/ec/signature.h"
#include "cli/rsa/new_key.h"
#include "doctor.h"

#include "cli/io/passphrase.h"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

#include <string.h>

struct trial {
    struct rr_examination *exam;
    struct rr_contents sealed;
    regrsa_key *key;
    regrsa_hash hash, mgf1_hash;
    size_t salt_size;
    uint8_t digest[EVP_MAX_MD_SIZE];
    struct rr_signature signature;

    /* Up to three calls need it, and the operator is asked once. */
    char passphrase[REGRSA_MAX_PASSPHRASE_SIZE];
    size_t passphrase_size;
};

static regrsa_status recall_passphrase(void *user, char *buffer, size_t capacity, size_t *length,
                                       regrsa_passphrase_role role, int is_new)
{
    struct trial *trial = user;
    regrsa_status status = REGRSA_OK;

    if (trial->passphrase_size == 0)
        status = rr_passphrase_supply(NULL, trial->passphrase, sizeof trial->passphrase,
                                      &trial->passphrase_size, role, is_new);
    *length = trial->passphrase_size < capacity ? trial->passphrase_size : capacity;
    memcpy(buffer, trial->passphrase, *length);
    return status;
}

static int answer_openssl(char *buffer, int capacity, int is_new, void *trial)
{
    size_t length;

    return recall_passphrase(trial, buffer, (size_t)capacity, &length, REGRSA_PASSPHRASE_VAULT,
                             is_new) == REGRSA_OK
               ? (int)length
               : -1;
}

static regrsa_key_type type_of(const struct trial *trial)
{
    return regrsa_public_key_type(regrsa_key_public(trial->key));
}

static bool choose_pss(EVP_PKEY_CTX *operation, const struct trial *trial)
{
    const EVP_MD *hash = EVP_get_digestbyname(regrsa_hash_name(trial->hash));
    const EVP_MD *mgf1_hash = EVP_get_digestbyname(regrsa_hash_name(trial->mgf1_hash));

    return EVP_PKEY_CTX_set_rsa_padding(operation, RSA_PKCS1_PSS_PADDING) > 0 &&
           EVP_PKEY_CTX_set_signature_md(operation, hash) > 0 &&
           EVP_PKEY_CTX_set_rsa_mgf1_md(operation, mgf1_hash) > 0 &&
           EVP_PKEY_CTX_set_rsa_pss_saltlen(operation, (int)trial->salt_size) > 0;
}

/* In the default context, where there is only OpenSSL's own provider. */
static bool verifies(const struct trial *trial)
{
    uint8_t der[REGRSA_MAX_ENCODED_SIZE];
    const uint8_t *cursor = der;
    size_t size;

    if (regrsa_public_key_encode(regrsa_key_public(trial->key), der, sizeof der, &size,
                                 REGRSA_PUBLIC_DER) != REGRSA_OK)
        return false;

    EVP_PKEY *public_key = d2i_PUBKEY(NULL, &cursor, (long)size);
    EVP_PKEY_CTX *check = public_key ? EVP_PKEY_CTX_new(public_key, NULL) : NULL;
    const bool valid =
        check &&
        (type_of(trial) == REGRSA_KEY_RSA
             ? EVP_PKEY_verify_init(check) > 0 && choose_pss(check, trial) &&
                   EVP_PKEY_verify(check, trial->signature.bytes, regrsa_key_size(trial->key),
                                   trial->digest, regrsa_hash_size(trial->hash)) == 1
             : rr_curve_verifies(public_key, trial->signature.bytes, trial->signature.size,
                                 trial->digest, regrsa_hash_size(trial->hash)));
    EVP_PKEY_CTX_free(check);
    EVP_PKEY_free(public_key);
    return valid;
}

static bool report_verification(const struct trial *trial, const char *route)
{
    if (!verifies(trial))
        return rr_finding(trial->exam, RR_BROKEN, "signing", "report this as a bug in regrsa",
                          "OpenSSL rejects a signature made through the %s", route);
    return rr_finding(trial->exam, RR_FINE, "signing", NULL,
                      "through the %s, on the %s backend; OpenSSL verifies it", route,
                      regrsa_backend_name(trial->exam->backend.backend));
}

static regrsa_status sign_with_library(struct trial *trial)
{
    regrsa_vault *vault = NULL;
    regrsa_status status = regrsa_vault_open(&vault, trial->exam->call->config);

    if (status == REGRSA_OK)
        status = regrsa_key_load(vault, &trial->key, trial->sealed.data, trial->sealed.size);
    regrsa_vault_close(vault);
    if (status != REGRSA_OK)
        return status;
    if (type_of(trial) != REGRSA_KEY_RSA)
        return rr_curve_sign(trial->key, &trial->signature, trial->digest,
                             regrsa_hash_size(trial->hash));
    regrsa_public_key_usage(regrsa_key_public(trial->key), &trial->hash, &trial->mgf1_hash,
                            &trial->salt_size);
    return regrsa_sign_pss(trial->key, trial->signature.bytes, sizeof trial->signature.bytes,
                           trial->digest, regrsa_hash_size(trial->hash), trial->hash,
                           trial->mgf1_hash, (int)trial->salt_size);
}

static bool sign_with_openssl(struct trial *trial, EVP_PKEY *key)
{
    struct rr_signature *out = &trial->signature;
    OSSL_LIB_CTX *openssl = trial->exam->openssl;
    const size_t size = regrsa_hash_size(trial->hash);
    bool done;

    *out = (struct rr_signature){.size = sizeof out->bytes};
    if (type_of(trial) == REGRSA_KEY_ED25519) {
        EVP_MD_CTX *signing = EVP_MD_CTX_new();

        done = signing &&
               EVP_DigestSignInit_ex(signing, NULL, NULL, openssl, NULL, key, NULL) > 0 &&
               EVP_DigestSign(signing, out->bytes, &out->size, trial->digest, size) > 0;
        EVP_MD_CTX_free(signing);
    } else {
        EVP_PKEY_CTX *signing = EVP_PKEY_CTX_new_from_pkey(openssl, key, NULL);

        done = signing && EVP_PKEY_sign_init(signing) > 0 &&
               (type_of(trial) != REGRSA_KEY_RSA || choose_pss(signing, trial)) &&
               EVP_PKEY_sign(signing, out->bytes, &out->size, trial->digest, size) > 0;
        EVP_PKEY_CTX_free(signing);
    }
    return done;
}

/* Loads the key as nginx and Apache do. */
static void try_provider(struct trial *trial)
{
    OSSL_LIB_CTX *openssl = trial->exam->openssl;
    BIO *file = BIO_new_mem_buf(trial->sealed.data, (int)trial->sealed.size);
    EVP_PKEY *key =
        file ? PEM_read_bio_PrivateKey_ex(file, NULL, answer_openssl, trial, openssl, NULL) : NULL;
    char cause[1024];

    if (key && sign_with_openssl(trial, key)) {
        report_verification(trial, "provider");
    } else {
        rr_take_openssl_error(cause, sizeof cause);
        rr_finding(trial->exam, RR_BROKEN, "signing",
                   "correct the provider's section; \"regrsa openssl-config\" prints a working one",
                   "through the provider: %s", cause);
    }
    EVP_PKEY_free(key);
    BIO_free(file);
}

void rr_examine_signing(struct rr_examination *exam, const struct rr_contents *key_file,
                        bool with_provider)
{
    regrsa_config *config = exam->call->config;
    uint8_t throwaway[REGRSA_MAX_ENCODED_SIZE];
    struct trial trial = {
        .exam = exam,
        .sealed = key_file->data ? *key_file : (struct rr_contents){throwaway, 0},
        .hash = REGRSA_HASH_SHA256,
        .mgf1_hash = REGRSA_HASH_SHA256,
        .salt_size = regrsa_hash_size(REGRSA_HASH_SHA256),
    };
    regrsa_status status = regrsa_config_set_passphrase_callback(config, recall_passphrase, &trial);

    if (status == REGRSA_OK && !key_file->data)
        status = regrsa_keygen(config, throwaway, sizeof throwaway, &trial.sealed.size,
                               RR_RSA_DEFAULT_BITS, NULL, NULL);
    if (status == REGRSA_OK)
        status = sign_with_library(&trial);
    if (rr_passes(exam, "signing", status) && report_verification(&trial, "library") &&
        with_provider)
        try_provider(&trial);
    regrsa_key_free(trial.key);
    explicit_bzero(&trial, sizeof trial);
}
