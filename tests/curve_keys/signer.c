// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * usage: signer LOG_FILE SEALED_KEY...
 *
 * Signs with each key in turn until it is killed. For each signature it appends a record: the
 * number of the signature, which was also the input, and the raw signature, padded with zeros.
 */
#include <err.h>
#include <regrsa_ec.h>
#include <stdio.h>

enum { MAX_KEYS = 8 };

struct record {
    uint64_t number;
    uint8_t signature[96];
};

static void check(regrsa_status status)
{
    if (status != REGRSA_OK)
        errx(1, "%s", regrsa_error_detail());
}

static void sign(const regrsa_key *key, struct record *record)
{
    const uint8_t *input = (const uint8_t *)&record->number;
    size_t size = sizeof(record->signature);

    check(regrsa_public_key_type(regrsa_key_public(key)) == REGRSA_KEY_ED25519
              ? regrsa_sign_ed25519(key, record->signature, size, input, sizeof(record->number))
              : regrsa_sign_ecdsa_raw(key, record->signature, size, &size, input,
                                      sizeof(record->number)));
}

int main(int argc, char **argv)
{
    regrsa_key *keys[MAX_KEYS] = {0};
    regrsa_vault *vault;

    if (argc < 3 || argc - 2 > MAX_KEYS)
        errx(2, "usage: signer LOG_FILE SEALED_KEY...");

    const size_t count = (size_t)argc - 2;
    FILE *log = fopen(argv[1], "w");
    if (!log)
        err(1, "%s", argv[1]);
    check(regrsa_vault_open(&vault, NULL));
    for (size_t i = 0; i < count; i++)
        check(regrsa_key_load_file(vault, &keys[i], argv[2 + i]));
    for (uint64_t number = 0;; number++) {
        struct record record = {.number = number};

        sign(keys[number % count], &record);
        if (fwrite(&record, sizeof(record), 1, log) != 1 || fflush(log) != 0)
            err(1, "%s", argv[1]);
    }
}
