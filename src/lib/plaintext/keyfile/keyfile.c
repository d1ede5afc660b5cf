/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "keyfile.h"

#include "lib/plaintext/rsa/numbers.h"
#include "refusals.h"

#include <openssl/err.h>
#include <openssl/provider.h>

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
    struct rr_reader reader = {.file = file, .file_size = size, .config = config};

    *key = NULL;
    if (size == 0)
        return rr_refuse_unknown(file, size);

    /* The PEM and PKCS#12 functions take no context; this sets it for the calling thread only. */
    reader.callers_context = OSSL_LIB_CTX_set0_default(context);
    if (!reader.callers_context)
        return rr_fail_libcrypto("select a context");
    /* For DES, RC2 and RC4. If it is missing, only the files that need it fail, and say so. */
    OSSL_PROVIDER *legacy = OSSL_PROVIDER_try_load(context, "legacy", 1);

    regrsa_status status = rr_read_pem_or_der(&reader);
    if (status == REGRSA_OK)
        status = take_key(key, context, &reader);

    EVP_PKEY_free(reader.curve_key);
    rr_numbers_free(reader.numbers);
    if (legacy)
        OSSL_PROVIDER_unload(legacy);
    OSSL_LIB_CTX_set0_default(reader.callers_context);
    ERR_clear_error();
    return status;
}
