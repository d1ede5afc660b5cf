// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Whatever parses has a usable public half, and loads only if libcrypto's GCM accepts it too. */
#include "fuzz.h"

#include "core/rsa/key.h"
#include "lib/pem/armour.h"
#include "lib/plaintext/master_key.h"
#include "lib/plaintext/seal.h"
#include "lib/plaintext/wrapping.h"

static regrsa_vault *vault;
static struct rr_master master;

static regrsa_status keep_master_key(void *copy, const struct rr_master *given)
{
    master = *given;
    master.key = memcpy(copy, given->key, RR_MASTER_KEY_BYTES);
    return REGRSA_OK;
}

/* REGRSA_VAULT and REGRSA_PASSPHRASE_FILE name the vault of the seed keys. */
static void open_vault(void)
{
    static uint8_t master_key[RR_MASTER_KEY_BYTES];
    const struct rr_master_source source = {.kind = RR_FROM_VAULT};

    REQUIRE(regrsa_vault_open(&vault, NULL) == REGRSA_OK);
    REQUIRE(rr_with_master_key(&source, keep_master_key, master_key) == REGRSA_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t secrets[RR_MAX_SECRET_BYTES];
    uint8_t text[REGRSA_MAX_ENCODED_SIZE];
    regrsa_public_key *parsed;
    regrsa_key *key;
    size_t length;

    if (!vault)
        open_vault();
    if (regrsa_public_key_parse(&parsed, data, size) != REGRSA_OK)
        return 0;
    REQUIRE(regrsa_public_key_bits(parsed) <= REGRSA_MAX_BITS);
    REQUIRE(regrsa_public_key_modulus(parsed, &length)[0] != 0);
    REQUIRE(regrsa_public_key_encode(parsed, text, sizeof(text), &length,
                                     rr_rsa(&parsed->sealed)->usage
                                         ? REGRSA_PUBLIC_PEM
                                         : REGRSA_PUBLIC_SSH) == REGRSA_OK);
    REQUIRE(rr_armour(text, sizeof(text), &length, parsed->content, rr_key_bytes(&parsed->sealed),
                      REGRSA_SEALED_KEY_LABEL) == REGRSA_OK);
    REQUIRE((regrsa_key_load(vault, &key, text, length) == REGRSA_OK) ==
            (rr_unseal(parsed, secrets, &master) == REGRSA_OK));
    regrsa_key_free(key);
    regrsa_public_key_free(parsed);
    return 0;
}
