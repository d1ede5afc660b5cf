// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Decrypts through a backend whose results Valgrind believes to be undefined, so that it reports
 * any branch or address that depends on them. Usage: valgrind taint CASE
 */
#include "lib/rsa/padding.h"
#include "lib/rsa/private.h"

#include <stdlib.h>
#include <valgrind/memcheck.h>

static void make_secret(uint8_t *bytes, size_t size)
{
    memset(bytes, 0x5a, size);
    VALGRIND_MAKE_MEM_UNDEFINED(bytes, size);
}

/* Unless the taint reaches the outputs, silence would prove nothing. */
static bool is_secret(const void *byte)
{
    uint8_t undefined_bits = 0;

    return VALGRIND_GET_VBITS(byte, &undefined_bits, 1) == 1 && undefined_bits != 0;
}

static regrsa_status give_secrets(void *state, const struct rr_request *request)
{
    (void)state;
    make_secret(request->output, request->output_size);
    return REGRSA_OK;
}

static const uint8_t ciphertext[REGRSA_MAX_KEY_SIZE];
static uint8_t block[REGRSA_MAX_KEY_SIZE];

static bool implicit_rejection(const regrsa_key *key, size_t size)
{
    size_t length = 0;

    return regrsa_decrypt_pkcs1(key, block, size, &length, ciphertext, size, 0) == REGRSA_OK &&
           is_secret(&length) && is_secret(block);
}

static bool premaster(const regrsa_key *key, size_t size)
{
    return regrsa_decrypt_tls_premaster(key, block, ciphertext, size, 0x303, 0x301) == REGRSA_OK &&
           is_secret(block);
}

/* The API branches on these two verdicts, which are public, so they are checked just below it. */
static bool explicit_rejection(const regrsa_key *key, size_t size)
{
    struct rr_unpadded found;

    return rr_rsa_private(key, block, ciphertext, false) == REGRSA_OK &&
           rr_unpad_pkcs1(&found, block, size, NULL) == REGRSA_OK && is_secret(&found.valid);
}

static bool oaep(const regrsa_key *key, size_t size)
{
    struct rr_unpadded found;
    bool ok = true;

    for (regrsa_hash hash = REGRSA_HASH_SHA1; ok && hash <= REGRSA_HASH_SHA3_512; hash++) {
        ok = size < rr_oaep_overhead(hash) ||
             (rr_rsa_private(key, block, ciphertext, false) == REGRSA_OK &&
              rr_unpad_oaep(&found, block, size, (struct rr_bytes){"label", 5},
                            (struct rr_hashes){hash, hash}) == REGRSA_OK &&
              is_secret(&found.valid));
    }
    return ok;
}

static bool unpadding(const regrsa_key *key, size_t size)
{
    return implicit_rejection(key, size) && premaster(key, size) && explicit_rejection(key, size) &&
           oaep(key, size);
}

static bool planted_branch(const regrsa_key *key, size_t size)
{
    volatile size_t separator = 2;

    if (rr_rsa_private(key, block, ciphertext, false) != REGRSA_OK)
        return false;
    while (separator < size && block[separator] != 0)
        separator++;
    return true;
}

static bool planted_address(const regrsa_key *key, size_t size)
{
    size_t length = 0;

    if (regrsa_decrypt_pkcs1(key, block, size, &length, ciphertext, size, 0) != REGRSA_OK)
        return false;
    ((volatile uint8_t *)block)[length] = 0;
    return true;
}

int main(int argc, char **argv)
{
    static const struct rr_backend backend = {.run = give_secrets};
    static const uint16_t moduli[] = {1024, 2048, 2049, 3072, 4096};
    static regrsa_vault vault = {.backend = &backend};
    static regrsa_key key = {.vault = &vault};
    bool (*check)(const regrsa_key *, size_t) = unpadding;

    if (argc != 2 || rr_crypto_start() != REGRSA_OK)
        return 2;
    if (strcmp(argv[1], "planted-branch") == 0)
        check = planted_branch;
    if (strcmp(argv[1], "planted-address") == 0)
        check = planted_address;
    for (size_t i = 0; i < sizeof(moduli) / sizeof(*moduli); i++) {
        ((struct rr_rsa_key *)&key.public_half.sealed)->modulus_bits = moduli[i];
        if (!check(&key, regrsa_key_size(&key)))
            return 2;
    }
    return 0;
}
