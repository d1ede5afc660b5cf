// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "confine.h"
#include "der_writer.h"
#include "lib/base/crypto.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/pem/armour.h"
#include "lib/private/key_formats.h"
#include "lib/vault/vault_id.h"
#include "master_key.h"
#include "passphrase.h"
#include "seal.h"

#include <openssl/pkcs12.h>
#include <openssl/x509.h>

/* PBKDF2-HMAC-SHA-256, which every reader of PKCS#8 knows. OpenSSL's own default is 2048. */
enum { PBKDF2_ITERATIONS = 600000, PBKDF2_SALT_BYTES = 16, PBES2 = -1 };

struct exporting {
    const regrsa_config *config;
    regrsa_public_key key;
    bool encrypt;
    uint8_t *pem;
    size_t capacity;
    size_t *size;
};

/* The public key's AlgorithmIdentifier, with any RSA-PSS restrictions, is the private key's too. */
static regrsa_status prepend_algorithm(uint8_t **start, const regrsa_public_key *key)
{
    uint8_t key_info[REGRSA_MAX_ENCODED_SIZE];
    const uint8_t *cursor = key_info;
    size_t size = 0;
    long length;
    int tag;
    int tag_class;

    RR_TRY(rr_encode_key_info(key, key_info, &size));
    ASN1_get_object(&cursor, &length, &tag, &tag_class, (long)size);

    const uint8_t *algorithm = cursor;
    ASN1_get_object(&cursor, &length, &tag, &tag_class, length);
    size = (size_t)(cursor + length - algorithm);
    *start = memcpy(*start - size, algorithm, size);
    return REGRSA_OK;
}

static regrsa_status encode_pkcs8(uint8_t der[REGRSA_MAX_ENCODED_SIZE], size_t *size,
                                  const regrsa_public_key *key, const uint8_t *secrets)
{
    const uint8_t version = 0;
    uint8_t *const end = der + REGRSA_MAX_ENCODED_SIZE;
    uint8_t *start =
        rr_private_type_of(&key->sealed)->prepend_private_key(end, &key->sealed, secrets);

    start = rr_prepend_header(start, end, V_ASN1_OCTET_STRING);
    RR_TRY(prepend_algorithm(&start, key));
    start = rr_prepend_header(rr_prepend_integer(start, &version, 1), end, V_ASN1_SEQUENCE);
    *size = (size_t)(end - start);
    memmove(der, start, *size);
    return REGRSA_OK;
}

static regrsa_status encrypt_in_place(uint8_t der[REGRSA_MAX_ENCODED_SIZE], size_t *size,
                                      const regrsa_config *config)
{
    struct rr_passphrase passphrase;
    const uint8_t *cursor = der;

    RR_TRY(rr_config_passphrase(config, &passphrase, REGRSA_PASSPHRASE_EXPORT, true));

    PKCS8_PRIV_KEY_INFO *clear = d2i_PKCS8_PRIV_KEY_INFO(NULL, &cursor, (long)*size);
    X509_SIG *encrypted =
        clear ? PKCS8_encrypt_ex(PBES2, EVP_aes_256_cbc(), passphrase.bytes, (int)passphrase.length,
                                 NULL, PBKDF2_SALT_BYTES, PBKDF2_ITERATIONS, clear,
                                 rr_crypto_library(), NULL)
              : NULL;
    const int length = encrypted ? i2d_X509_SIG(encrypted, &der) : -1;

    X509_SIG_free(encrypted);
    PKCS8_PRIV_KEY_INFO_free(clear);
    *size = (size_t)length;
    return length > 0 ? REGRSA_OK : rr_fail_libcrypto("encrypt the key");
}

static regrsa_status export_key(void *argument, const struct rr_master *master)
{
    const struct exporting *job = argument;
    uint8_t secrets[RR_MAX_SECRET_BYTES];
    uint8_t der[REGRSA_MAX_ENCODED_SIZE];
    size_t size = 0;

    RR_TRY(rr_unseal(&job->key, secrets, master));
    RR_TRY(encode_pkcs8(der, &size, &job->key, secrets));
    if (job->encrypt)
        RR_TRY(encrypt_in_place(der, &size, job->config));
    return rr_armour(job->pem, job->capacity, job->size, der, size,
                     job->encrypt ? "ENCRYPTED PRIVATE KEY" : "PRIVATE KEY");
}

regrsa_status regrsa_export(const regrsa_config *config, uint8_t *pem, size_t pem_cap,
                            size_t *pem_len, const uint8_t *sealed, size_t sealed_len,
                            unsigned int flags)
{
    RR_KEEP_HOST_STATE;
    RR_AUTO_VAULT_FILE vault = NULL;
    struct exporting job = {
        .config = config,
        .encrypt = !(flags & REGRSA_EXPORT_UNENCRYPTED),
        .capacity = pem_cap,
    };

    if (!pem || !pem_len)
        return rr_fail_null();
    job.pem = pem;
    job.size = pem_len;
    RR_TRY(rr_check_flags(flags, REGRSA_EXPORT_UNENCRYPTED));
    RR_TRY(rr_public_key_parse(&job.key, sealed, sealed_len));
    RR_TRY(rr_vault_file_read(&vault, config));
    if (!rr_vault_file_has_key(vault, job.key.sealed.vault_id))
        return rr_report_key_not_in_vault(&job.key.sealed, vault->vault_id);

    const struct rr_master_source source = {
        .config = config, .vault = vault, .vault_id = job.key.sealed.vault_id};
    return rr_with_master_key(&source, export_key, &job);
}

static regrsa_status remove_armour(void *argument)
{
    const struct exporting *job = argument;
    uint8_t der[REGRSA_MAX_ENCODED_SIZE];

    if (rr_dearmour(der, sizeof(der), job->size, job->pem, *job->size, "PRIVATE KEY") !=
        RR_ARMOUR_OK)
        return rr_fail(REGRSA_ERR_FORMAT, "it is not an exported key");
    memcpy(job->pem, der, *job->size);
    return REGRSA_OK;
}

regrsa_status regrsa_convert_to_der(uint8_t *key_text, size_t *size)
{
    struct exporting job = {0};

    job.pem = key_text;
    job.size = size;
    return rr_confine(remove_armour, &job);
}
