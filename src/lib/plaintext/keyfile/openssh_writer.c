// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Writes a key that is not encrypted, as OpenSSH's PROTOCOL.key defines it. */
#include "keyfile.h"
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/key/public_type.h"
#include "lib/pem/armour.h"
#include "lib/plaintext/confine.h"
#include "lib/private/key_formats.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <regrsa_ec.h>

enum { BLOCK_BYTES = 8, MAX_COMMENT_BYTES = 1024, SEED_BYTES = 32 };

struct conversion {
    uint8_t *pem;
    size_t *size;
    const regrsa_public_key *key;
    const char *comment;
    EVP_PKEY *clear;
};

/* Each of these appends fields and returns their end, or NULL if libcrypto fails. */

static uint8_t *put_numbers(uint8_t *to, const EVP_PKEY *clear, const char *const *names)
{
    for (; to && *names; names++) {
        uint8_t bytes[REGRSA_MAX_KEY_SIZE];
        BIGNUM *number = NULL;
        const bool fits = EVP_PKEY_get_bn_param(clear, *names, &number) &&
                          BN_bn2binpad(number, bytes, sizeof bytes) > 0;

        BN_clear_free(number);
        to = fits ? rr_wire_put_integer(to, bytes, sizeof bytes) : NULL;
    }
    return to;
}

static uint8_t *put_seed_and_point(uint8_t *to, const struct conversion *job)
{
    uint8_t *const seed = to + RR_WIRE_LENGTH_BYTES;
    size_t seed_size = SEED_BYTES, point_size;
    const uint8_t *point = regrsa_public_key_point(job->key, &point_size);

    if (!EVP_PKEY_get_raw_private_key(job->clear, seed, &seed_size))
        return NULL;
    return rr_wire_close_string(to, mempcpy(seed + seed_size, point, point_size));
}

static uint8_t *put_private_fields(uint8_t *to, const struct conversion *job)
{
    static const char *const rsa[] = {OSSL_PKEY_PARAM_RSA_N,
                                      OSSL_PKEY_PARAM_RSA_E,
                                      OSSL_PKEY_PARAM_RSA_D,
                                      OSSL_PKEY_PARAM_RSA_COEFFICIENT1,
                                      OSSL_PKEY_PARAM_RSA_FACTOR1,
                                      OSSL_PKEY_PARAM_RSA_FACTOR2,
                                      NULL};
    static const char *const ecdsa[] = {OSSL_PKEY_PARAM_PRIV_KEY, NULL};
    const regrsa_key_type type = regrsa_public_key_type(job->key);

    if (type == REGRSA_KEY_RSA)
        return put_numbers(to, job->clear, rsa);
    to = rr_public_type_of(&job->key->sealed)->append_ssh_fields(to, job->key);
    return type == REGRSA_KEY_ED25519 ? put_seed_and_point(to, job)
                                      : put_numbers(to, job->clear, ecdsa);
}

static uint8_t *put_private_part(uint8_t *to, const struct conversion *job, const char *name)
{
    uint8_t *const start = to + RR_WIRE_LENGTH_BYTES;

    /* Two equal numbers, by which a reader would know that its passphrase is right. */
    uint8_t *end = rr_wire_put_u32(rr_wire_put_u32(start, 0), 0);
    end = put_private_fields(rr_wire_put_text(end, name), job);
    if (!end)
        return NULL;
    end = rr_wire_put_string(end, job->comment, strnlen(job->comment, MAX_COMMENT_BYTES));
    for (uint8_t padding = 1; (end - start) % BLOCK_BYTES != 0; padding++)
        *end++ = padding;
    return rr_wire_close_string(to, end);
}

static regrsa_status write_key(const struct conversion *job)
{
    static const char magic[] = "openssh-key-v1";
    const struct rr_public_type *type = rr_public_type_of(&job->key->sealed);
    uint8_t content[REGRSA_MAX_ENCODED_SIZE];
    const char *name = NULL;

    RR_TRY(type->ssh_name(&name, &job->key->sealed));

    uint8_t *end = mempcpy(content, magic, sizeof magic);
    end = rr_wire_put_text(end, "none"); /* the cipher */
    end = rr_wire_put_text(end, "none"); /* the key derivation, and then its options */
    end = rr_wire_put_text(end, "");
    end = rr_wire_put_u32(end, 1); /* the number of keys */
    end = rr_wire_close_string(
        end, type->append_ssh_fields(rr_wire_put_text(end + RR_WIRE_LENGTH_BYTES, name), job->key));
    end = put_private_part(end, job, name);
    if (!end)
        return rr_fail_libcrypto("read the key's numbers");
    return rr_armour(job->pem, REGRSA_MAX_ENCODED_SIZE, job->size, content, (size_t)(end - content),
                     "OPENSSH PRIVATE KEY");
}

static regrsa_status convert(void *argument)
{
    struct conversion *job = argument;
    struct rr_context context;

    RR_TRY(rr_context_open(&context));

    regrsa_status status =
        rr_keyfile_read(&job->clear, context.library, job->pem, *job->size, NULL);
    if (status == REGRSA_OK)
        status = write_key(job);
    EVP_PKEY_free(job->clear);
    rr_context_close(&context);
    return status;
}

regrsa_status regrsa_convert_for_openssh(uint8_t *key_text, size_t *size,
                                         const regrsa_public_key *key, const char *comment)
{
    RR_KEEP_HOST_STATE;
    struct conversion job = {.key = key, .comment = comment};

    job.pem = key_text;
    job.size = size;
    return rr_confine(convert, &job);
}
