/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* PEM armour around a private key (RFC 7468's lax form), and RFC 1421's encryption. */
#include "decrypt.h"
#include "keyfile.h"
#include "refusals.h"

#include "lib/pem/armour.h"

#include <openssl/pem.h>

#include <string.h>

/* Labels are compared without their spaces. */
#define PRIVATE_KEY "PRIVATEKEY"
#define DEK_INFO "DEK-Info:"

static bool holds_private_key(const char *label)
{
    const size_t length = strlen(label);

    return length >= strlen(PRIVATE_KEY) &&
           strcmp(label + length - strlen(PRIVATE_KEY), PRIVATE_KEY) == 0;
}

static bool holds_pkcs12(const char *label)
{
    return strcmp(label, "PKCS12") == 0;
}

static bool belongs_to_tpm(const char *label)
{
    return strncmp(label, "TSS", strlen("TSS")) == 0;
}

bool rr_keyfile_reads_label(const char *label)
{
    return (holds_private_key(label) && !belongs_to_tpm(label)) || holds_pkcs12(label);
}

/* Returns the number of wanted blocks, and gives the last. Live ones outrank commented ones. */
static size_t find_blocks(struct rr_pem_block *found, const uint8_t *file, size_t size,
                          bool (*is_wanted)(const char *label))
{
    struct rr_pem_walk walk = {.next = file, .end = file + size};
    struct rr_pem_block block;
    size_t count = 0;

    while (rr_pem_next(&walk, &block)) {
        if (!block.body || !is_wanted(block.label) ||
            (count > 0 && block.is_commented && !found->is_commented))
            continue;
        if (count > 0 && found->is_commented && !block.is_commented)
            count = 0;
        *found = block;
        count++;
    }
    return count;
}

/* Reads the cipher's header if the squeezed `body` has one, and moves `body` past it. */
static regrsa_status read_header(const char **body, EVP_CIPHER_INFO *cipher)
{
    const char *field = strstr(*body, DEK_INFO);
    char header[160];

    if (!field)
        return REGRSA_OK;
    const char *value = field + strlen(DEK_INFO);
    const char *comma = strchr(value, ',');

    /* libcrypto reads the cipher's name, a comma and the IV, and ignores whatever follows. */
    (void)snprintf(header, sizeof header, "Proc-Type: 4,ENCRYPTED\n" DEK_INFO " %.120s", value);
    if (!comma || !PEM_get_EVP_CIPHER_INFO(header, cipher))
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, RR_HINT_REENCRYPT,
                            "its DEK-Info line has an unknown cipher, or an IV of the wrong form");
    *body = comma + 1 + strnlen(comma + 1, 2 * (size_t)EVP_CIPHER_get_iv_length(cipher->cipher));
    return REGRSA_OK;
}

/* Some libraries write lines such as "Comment: ..." before the base64. */
static const uint8_t *skip_other_headers(const uint8_t *body, const uint8_t *end)
{
    const uint8_t *colon = memrchr(body, ':', (size_t)(end - body));

    for (const uint8_t *at = colon; at && at < end; at++)
        if (*at == '\n' || *at == '\r')
            return at;
    return body;
}

static regrsa_status read_content(struct rr_reader *reader, const char *label, uint8_t *content,
                                  size_t size, const EVP_CIPHER_INFO *cipher)
{
    struct rr_clear_text clear;

    if (!cipher->cipher)
        return strcmp(label, "OPENSSH" PRIVATE_KEY) == 0 ? rr_read_openssh(reader, content, size)
                                                         : rr_read_der(reader, content, size);
    RR_TRY(rr_decrypt_pem(reader, &clear, cipher, content, size));
    const regrsa_status status = rr_read_der(reader, clear.data, clear.size);
    rr_clear_text_free(&clear);
    return status;
}

/* `text` and `content` each have room for the whole body. */
static regrsa_status read_body(struct rr_reader *reader, const struct rr_pem_block *block,
                               char *text, uint8_t *content, size_t capacity)
{
    const size_t length = rr_armour_squeeze(text, capacity, block->body, block->body_end);
    const uint8_t *start = skip_other_headers(block->body, block->body_end), *end = block->body_end;
    const char *rest = text;
    EVP_CIPHER_INFO cipher = {0};
    size_t size;

    RR_TRY(read_header(&rest, &cipher));
    if (cipher.cipher) {
        start = (const uint8_t *)rest;
        end = (const uint8_t *)text + length;
    }
    if (!rr_armour_decode(content, capacity, &size, start, end) || size == 0) {
        RR_TRY(rr_refuse_if_quoted(text, reader->file, reader->file_size));
        return rr_refuse_damaged("PEM");
    }
    return read_content(reader, block->label, content, size, &cipher);
}

regrsa_status rr_read_pem_block(struct rr_reader *reader, const struct rr_pem_block *block)
{
    if (strcmp(block->label, "DSA" PRIVATE_KEY) == 0)
        return rr_refuse_algorithm("DSA");
    if (strcmp(block->label, "RSA" PRIVATE_KEY) == 0)
        reader->type_title = "RSA";
    if (strcmp(block->label, "EC" PRIVATE_KEY) == 0)
        reader->type_title = "ECDSA";
    if (!block->body_end)
        return rr_refuse_damaged("PEM");

    const size_t capacity = (size_t)(block->body_end - block->body) + 1;
    uint8_t *space = OPENSSL_malloc(2 * capacity);
    if (!space)
        return rr_fail_memory();
    const regrsa_status status =
        read_body(reader, block, (char *)space, space + capacity, capacity);
    OPENSSL_clear_free(space, 2 * capacity);

    if (status != REGRSA_OK && belongs_to_tpm(block->label))
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, RR_HINT_KEYGEN,
                            "it holds a key that only its TPM can use");
    /* In OpenSSL's traditional form, only the label says so. */
    reader->is_pss |= strcmp(block->label, "RSA-PSS" PRIVATE_KEY) == 0;
    return status;
}

regrsa_status rr_read_pem_or_der(struct rr_reader *reader)
{
    struct rr_pem_block block;
    size_t count = find_blocks(&block, reader->file, reader->file_size, holds_private_key);

    if (count == 0)
        count = find_blocks(&block, reader->file, reader->file_size, holds_pkcs12);
    if (count == 0)
        return rr_read_der(reader, reader->file, reader->file_size);
    return count == 1 ? rr_read_pem_block(reader, &block) : rr_refuse_several_keys();
}
