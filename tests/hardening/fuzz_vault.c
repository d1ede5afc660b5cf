// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Whatever parses as a vault keeps to the KDF's limits. */
#include "fuzz.h"

#include "lib/base/crypto.h"
#include "lib/pem/armour.h"
#include "lib/vault/vault_file.h"

static void parse(const uint8_t *text, size_t size)
{
    struct rr_vault_file file;

    if (rr_vault_file_parse(&file, text, size) != REGRSA_OK)
        return;
    REQUIRE(file.version == RR_VAULT_VERSION && file.kdf == RR_KDF_ARGON2ID);
    REQUIRE(file.kdf_kib >= 1024 && file.kdf_kib <= REGRSA_MAX_KDF_MIB * 1024);
    REQUIRE(file.kdf_passes >= 1 && file.kdf_passes <= RR_KDF_MAX_PASSES);
    REQUIRE(file.kdf_lanes >= 1 && file.kdf_lanes <= RR_KDF_MAX_LANES);
}

/* A fuzzer cannot guess a checksum, so the input is also tried as content that is given one. */
static void parse_as_content(const uint8_t *content)
{
    const struct rr_bytes covered = {content, offsetof(struct rr_vault_file, checksum)};
    uint8_t summed[sizeof(struct rr_vault_file) + RR_SHA256_BYTES];
    uint8_t text[512];
    size_t size;

    memcpy(summed, content, covered.size);
    REQUIRE(rr_digest(summed + covered.size, REGRSA_HASH_SHA256, &covered, 1) == REGRSA_OK);
    REQUIRE(rr_armour(text, sizeof(text), &size, summed, sizeof(struct rr_vault_file),
                      REGRSA_VAULT_LABEL) == REGRSA_OK);
    parse(text, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    REQUIRE(rr_crypto_start() == REGRSA_OK);
    parse(data, size);
    if (size >= sizeof(struct rr_vault_file))
        parse_as_content(data);
    return 0;
}
