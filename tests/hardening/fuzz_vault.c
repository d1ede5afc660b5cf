// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Whatever parses as a vault keeps to the limits, and is laid out again with the same fields. */
#include "fuzz.h"

#include "lib/base/crypto.h"
#include "lib/pem/armour.h"
#include "lib/vault/vault_file.h"

enum { MAX_CONTENT_BYTES = 2048 };

static void check_slot(const struct rr_slot *slot)
{
    const struct rr_kdf *kdf = &slot->data.kdf;

    REQUIRE(rr_is_slot_name(slot->name) && slot->data_size <= sizeof(slot->data));
    if (slot->kind != REGRSA_SLOT_PASSPHRASE)
        return;
    REQUIRE(kdf->kib >= 1024 && kdf->kib <= REGRSA_MAX_KDF_MIB * 1024);
    REQUIRE(kdf->passes >= 1 && kdf->passes <= RR_KDF_MAX_PASSES);
    REQUIRE(kdf->lanes >= 1 && kdf->lanes <= RR_KDF_MAX_LANES);
}

static void parse(const uint8_t *text, size_t size)
{
    static struct rr_vault_file file, again;
    const size_t after_salt = offsetof(struct rr_vault_header, vault_id);

    if (rr_vault_file_parse(&file, text, size) != REGRSA_OK)
        return;
    REQUIRE(file.version >= 1 && file.version <= RR_VAULT_VERSION);
    REQUIRE(file.slot_count >= 1 && file.slot_count <= REGRSA_MAX_SLOTS);
    REQUIRE(file.retired_count <= RR_MAX_RETIRED_KEYS);
    for (size_t i = 0; i < file.slot_count; i++) {
        check_slot(&file.slots[i]);
        REQUIRE(rr_find_slot(&file, file.slots[i].name) == i);
    }
    memcpy(&again, &file, offsetof(struct rr_vault_file, content));
    rr_vault_file_lay_out(&again);
    REQUIRE(again.size == file.size && again.public_size == file.public_size);
    REQUIRE(memcmp(again.content + after_salt, file.content + after_salt,
                   file.public_size - after_salt) == 0);
}

/* A fuzzer cannot guess a checksum, so the input is also tried as content that is given one. */
static void parse_as_content(const uint8_t *content, size_t size)
{
    const struct rr_bytes covered = {content, size - RR_VAULT_CHECKSUM_BYTES};
    uint8_t summed[MAX_CONTENT_BYTES + RR_SHA256_BYTES], text[2 * MAX_CONTENT_BYTES];
    size_t text_size;

    memcpy(summed, content, covered.size);
    REQUIRE(rr_digest(summed + covered.size, REGRSA_HASH_SHA256, &covered, 1) == REGRSA_OK);
    REQUIRE(rr_armour(text, sizeof(text), &text_size, summed, size, REGRSA_VAULT_LABEL) ==
            REGRSA_OK);
    parse(text, text_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    REQUIRE(rr_crypto_start() == REGRSA_OK);
    parse(data, size);
    if (size >= RR_VAULT_CHECKSUM_BYTES && size <= MAX_CONTENT_BYTES)
        parse_as_content(data, size);
    return 0;
}
