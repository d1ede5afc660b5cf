// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Signs a SHA-256 digest with a sealed key:
 *
 *   openssl dgst -sha256 -binary message | sign key.sealed > signature
 *
 * The vault comes from the device, or from REGRSA_VAULT and REGRSA_PASSPHRASE_FILE.
 */
#include <regrsa.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    regrsa_vault *vault = NULL;
    regrsa_key *key = NULL;
    uint8_t digest[33]; /* one spare byte, so that a longer input is refused and not cut */
    uint8_t signature[REGRSA_MAX_KEY_SIZE];

    if (argc != 2) {
        fputs("usage: sign SEALED-KEY < DIGEST > SIGNATURE\n", stderr);
        return 2;
    }

    const size_t digest_size = fread(digest, 1, sizeof(digest), stdin);
    regrsa_status status = regrsa_vault_open(&vault, NULL);
    if (status == REGRSA_OK)
        status = regrsa_key_load_file(vault, &key, argv[1]);
    if (status == REGRSA_OK)
        status = regrsa_sign_pkcs1(key, signature, sizeof(signature), digest, digest_size,
                                   REGRSA_HASH_SHA256);
    if (status == REGRSA_OK)
        fwrite(signature, 1, regrsa_key_size(key), stdout);
    else
        fprintf(stderr, "sign: %s\n", regrsa_error_detail());

    regrsa_key_free(key);
    regrsa_vault_close(vault);
    return status != REGRSA_OK || fflush(stdout) != 0;
}
