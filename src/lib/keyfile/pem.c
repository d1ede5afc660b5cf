/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* PEM armour around a private key (RFC 7468's lax form), and RFC 1421's encryption. */
#include "reader.h"
#include "refusals.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <string.h>

#define BEGIN "-----BEGIN "
#define END "-----END "
#define DASHES "-----"
#define DEK_INFO "DEK-Info:"

struct text {
    const char *start, *end;
};

struct block {
    struct text kind; /* what precedes "PRIVATE KEY" in the label, such as "RSA " */
    struct text body; /* its end is NULL if there is no END line */
};

static size_t length(struct text text)
{
    return (size_t)(text.end - text.start);
}

static const char *find(struct text text, const char *mark)
{
    return memmem(text.start, length(text), mark, strlen(mark));
}

static bool equals(struct text text, const char *word)
{
    return length(text) == strlen(word) && memcmp(text.start, word, length(text)) == 0;
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Finds the next block that holds a private key, and moves `rest` past its BEGIN line. */
static bool next_private_key(struct text *rest, struct block *block)
{
    for (const char *begin; (begin = find(*rest, BEGIN)) != NULL;) {
        rest->start = begin + strlen(BEGIN);
        const char *dash = memchr(rest->start, '-', length(*rest));
        if (!dash || (size_t)(rest->end - dash) < strlen(DASHES))
            break;
        struct text label = {rest->start, dash + strlen(DASHES)};
        const char *suffix = find(label, "PRIVATE KEY" DASHES);
        if (!suffix)
            continue;
        rest->start = label.end;
        block->kind = (struct text){label.start, suffix};
        block->body = (struct text){label.end, find(*rest, END)};
        return true;
    }
    return false;
}

/* Reads the cipher's header if there is one, and moves `body` past it. */
static regrsa_status read_header(struct text *body, EVP_CIPHER_INFO *cipher)
{
    const char *field = find(*body, DEK_INFO);
    char header[160];

    cipher->cipher = NULL;
    if (!field)
        return REGRSA_OK;
    struct text value = {field + strlen(DEK_INFO), NULL};
    while (value.start < body->end && is_space(*value.start))
        value.start++;
    for (value.end = value.start; value.end < body->end && !is_space(*value.end);)
        value.end++;
    body->start = value.end;

    (void)snprintf(header, sizeof header, "Proc-Type: 4,ENCRYPTED\n" DEK_INFO " %.*s\n",
                   (int)length(value), value.start);
    if (!PEM_get_EVP_CIPHER_INFO(header, cipher))
        return rr_fail_hint(REGRSA_ERR_UNSUPPORTED, RR_HINT_REENCRYPT,
                            "its DEK-Info line is damaged, or names an unknown cipher");
    return REGRSA_OK;
}

/* Returns the number of bytes decoded, or -1. `digits` and `der` each hold length(body) bytes. */
static long decode(uint8_t *der, uint8_t *digits, struct text body)
{
    int count = 0;

    for (const char *c = body.start; c < body.end; c++)
        if (!is_space(*c))
            digits[count++] = (uint8_t)*c;
    if (count == 0 || count % 4 != 0)
        return -1;
    int size = EVP_DecodeBlock(der, digits, count);
    if (size != count / 4 * 3)
        return -1;
    return size - (digits[count - 1] == '=') - (digits[count - 2] == '=');
}

static int give_passphrase(char *buffer, int capacity, int is_new, void *user)
{
    const struct rr_reader *reader = user;

    (void)is_new;
    if (reader->passphrase_length > (size_t)capacity)
        return -1;
    memcpy(buffer, reader->passphrase, reader->passphrase_length);
    return (int)reader->passphrase_length;
}

static regrsa_status read_encrypted(struct rr_reader *reader, uint8_t *der, long size,
                                    EVP_CIPHER_INFO *cipher)
{
    regrsa_status status = rr_reader_ask(reader);

    if (status != REGRSA_OK)
        return status;
    ERR_clear_error();
    if (!PEM_do_header(cipher, der, &size, give_passphrase, reader))
        return rr_refuse_undecrypted();
    /* A wrong passphrase passes the padding check once in 256 times; a stream cipher has none. */
    status = rr_read_der(reader, der, (size_t)size);
    return status == REGRSA_ERR_FORMAT ? rr_refuse_passphrase() : status;
}

static regrsa_status read_block(struct rr_reader *reader, struct block block)
{
    EVP_CIPHER_INFO cipher;

    if (equals(block.kind, "EC "))
        return rr_refuse_not_rsa("EC");
    if (equals(block.kind, "DSA "))
        return rr_refuse_not_rsa("DSA");
    if (!block.body.end || length(block.body) == 0)
        return rr_refuse_damaged("PEM");
    regrsa_status status = read_header(&block.body, &cipher);
    if (status != REGRSA_OK)
        return status;

    size_t capacity = length(block.body) + 1;
    uint8_t *der = OPENSSL_malloc(2 * capacity);
    if (!der)
        return rr_fail_memory();
    long size = decode(der, der + capacity, block.body);
    if (size < 0)
        status = rr_refuse_damaged("PEM");
    else if (cipher.cipher)
        status = read_encrypted(reader, der, size, &cipher);
    else if (equals(block.kind, "OPENSSH "))
        status = rr_read_openssh(reader, der, (size_t)size);
    else
        status = rr_read_der(reader, der, (size_t)size);
    OPENSSL_clear_free(der, 2 * capacity);
    return status;
}

regrsa_status rr_read_pem_or_der(struct rr_reader *reader, const uint8_t *file, size_t size)
{
    struct text rest = {(const char *)file, (const char *)file + size};
    struct block first, second;

    if (!next_private_key(&rest, &first))
        return rr_read_der(reader, file, size);
    if (next_private_key(&rest, &second))
        return rr_refuse_several_keys();
    return read_block(reader, first);
}
