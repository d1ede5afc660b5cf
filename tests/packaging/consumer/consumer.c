// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Signs the SHA-256 digest on standard input with the sealed key in the file argv[1]. */
#include <regrsa.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    uint8_t digest[32], signature[REGRSA_MAX_KEY_SIZE];
    regrsa_vault *vault;
    regrsa_key *key;

    if (argc != 2 || fread(digest, sizeof(digest), 1, stdin) != 1)
        return 2;
    if (regrsa_vault_open(&vault, NULL) || regrsa_key_load_file(vault, &key, argv[1]) ||
        regrsa_sign_pkcs1(key, signature, sizeof(signature), digest, sizeof(digest),
                          REGRSA_HASH_SHA256)) {
        fprintf(stderr, "%s\n", regrsa_error_detail());
        return 1;
    }
    return fwrite(signature, regrsa_key_size(key), 1, stdout) != 1;
}
