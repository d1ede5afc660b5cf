// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "keyfile.h"

#include "lib/plaintext/rsa/numbers.h"
#include "refusals.h"

#include <openssl/err.h>
#include <openssl/provider.h>

#include <stdio.h>
#include <string.h>

/* The PEM and PKCS#12 functions take no context; this sets it for the calling thread only. */
static regrsa_status enter(struct rr_reader *reader, OSSL_LIB_CTX *context)
{
    reader->callers_context = OSSL_LIB_CTX_set0_default(context);
    if (!reader->callers_context)
        return rr_fail_libcrypto("select a context");
    /* For DES, RC2 and RC4. If it is missing, only the files that need it fail, and say so. */
    reader->legacy = OSSL_PROVIDER_try_load(context, "legacy", 1);
    return REGRSA_OK;
}

static void leave(struct rr_reader *reader)
{
    EVP_PKEY_free(reader->curve_key);
    rr_numbers_free(reader->numbers);
    if (reader->legacy)
        OSSL_PROVIDER_unload(reader->legacy);
    OSSL_LIB_CTX_set0_default(reader->callers_context);
    ERR_clear_error();
}

static regrsa_status take_key(EVP_PKEY **key, OSSL_LIB_CTX *context, struct rr_reader *reader)
{
    if (reader->curve_key) {
        *key = reader->curve_key;
        reader->curve_key = NULL;
        return REGRSA_OK;
    }
    RR_TRY(rr_numbers_check(reader->numbers));
    return rr_numbers_to_key(key, context, reader);
}

regrsa_status rr_keyfile_read(EVP_PKEY **key, OSSL_LIB_CTX *context, const uint8_t *file,
                              size_t size, const regrsa_config *config)
{
    struct rr_reader reader = {.file = file, .file_size = size, .may_ask = true, .config = config};

    *key = NULL;
    if (size == 0)
        return rr_refuse_unknown(file, size);
    RR_TRY(enter(&reader, context));

    regrsa_status status = rr_read_pem_or_der(&reader);
    if (status == REGRSA_OK)
        status = take_key(key, context, &reader);
    leave(&reader);
    return status;
}

static void name_type(char *type, size_t capacity, const struct rr_reader *reader)
{
    const char *refused = rr_refused_algorithm();

    if (reader->numbers)
        (void)snprintf(type, capacity, "%s-%d", reader->is_pss ? "RSA-PSS" : "RSA",
                       BN_num_bits(reader->numbers->n));
    else if (reader->curve_key && EVP_PKEY_is_a(reader->curve_key, "EC"))
        (void)snprintf(type, capacity, "P-%d", EVP_PKEY_get_bits(reader->curve_key));
    else if (reader->curve_key)
        (void)snprintf(type, capacity, "Ed25519");
    else if (strncmp(refused, RR_ON_THE_CURVE, strlen(RR_ON_THE_CURVE)) == 0)
        (void)snprintf(type, capacity, "%s", refused + strlen(RR_ON_THE_CURVE));
    else
        (void)snprintf(type, capacity, "%s",
                       *refused || !reader->type_title ? refused : reader->type_title);
}

static void describe(regrsa_found_key *found, struct rr_reader *reader,
                     const struct rr_pem_block *block)
{
    *rr_refused_algorithm() = '\0';

    regrsa_status status = block ? rr_read_pem_block(reader, block)
                                 : rr_read_der(reader, reader->file, reader->file_size);
    if (status == REGRSA_OK && reader->numbers)
        status = rr_numbers_check(reader->numbers);
    name_type(found->type, sizeof found->type, reader);
    found->is_encrypted = reader->needs_passphrase;
    found->is_pkcs12 = reader->is_pkcs12;
    if (status != REGRSA_OK && !found->is_encrypted) {
        regrsa_clean_text(found->obstacle, sizeof found->obstacle, regrsa_error_detail());
        found->remedy = regrsa_error_hint();
    }
}

regrsa_status rr_keyfile_describe(regrsa_found_key *found, bool *is_key, struct rr_bytes file,
                                  const struct rr_pem_block *block)
{
    struct rr_reader reader = {.file = file.data, .file_size = file.size};
    struct rr_context context;

    RR_TRY(rr_context_open(&context));

    const regrsa_status status = enter(&reader, context.library);
    if (status == REGRSA_OK) {
        describe(found, &reader, block);
        *is_key = !reader.is_pkcs12 || reader.has_key_bag;
        leave(&reader);
    }
    rr_context_close(&context);
    return status;
}
