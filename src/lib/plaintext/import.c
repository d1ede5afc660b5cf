// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "lib/plaintext/keyfile/keyfile.h"
#include "new_key.h"

struct importing {
    const regrsa_config *config;
    const uint8_t *file;
    size_t size;
};

static regrsa_status read_key_file(EVP_PKEY **key, OSSL_LIB_CTX *context, void *argument)
{
    const struct importing *job = argument;

    return rr_keyfile_read(key, context, job->file, job->size, job->config);
}

regrsa_status regrsa_import(const regrsa_config *config, uint8_t *sealed, size_t sealed_cap,
                            size_t *sealed_len, const uint8_t *file, size_t file_len)
{
    RR_KEEP_HOST_STATE;
    struct importing job = {config, file, file_len};

    if (!sealed || !sealed_len || (!file && file_len))
        return rr_fail_null();
    if (file_len > REGRSA_MAX_FILE_SIZE)
        return rr_fail_hint(REGRSA_ERR_LIMIT, "give a file that holds only the key",
                            "the key file is larger than 1 MiB");
    return rr_seal_new_key(config, sealed, sealed_cap, sealed_len,
                           (struct rr_key_source){read_key_file, &job, .before_prompt = true});
}
