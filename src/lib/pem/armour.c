// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "armour.h"

#include "lib/base/error.h"

#include <openssl/evp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { BOUNDARY_BYTES = 64, BYTES_PER_LINE = 48, GROUP_BYTES = 3, GROUP_CHARACTERS = 4 };

static size_t format_boundary(char line[BOUNDARY_BYTES], const char *edge, const char *label)
{
    return (size_t)snprintf(line, BOUNDARY_BYTES, "-----%s %s-----", edge, label);
}

size_t rr_armour_squeeze(char *to, size_t capacity, const uint8_t *text, const uint8_t *end)
{
    size_t kept = 0;

    for (; text < end && kept + 1 < capacity; text++) {
        if (rr_pem_counts(*text))
            to[kept++] = (char)*text;
    }
    to[kept] = '\0';
    return kept;
}

/*
 * Returns the number of bytes, or 0. Base64 has spare bits, and libcrypto ignores them; only what
 * encodes back to itself passes.
 */
static int decode_group(uint8_t bytes[GROUP_BYTES], const uint8_t group[GROUP_CHARACTERS])
{
    const int count = GROUP_BYTES - (group[2] == '=') - (group[3] == '=');
    uint8_t again[GROUP_CHARACTERS + 1];

    if (EVP_DecodeBlock(bytes, group, GROUP_CHARACTERS) != GROUP_BYTES)
        return 0;
    EVP_EncodeBlock(again, bytes, count);
    return memcmp(again, group, GROUP_CHARACTERS) == 0 ? count : 0;
}

static bool is_in_body(uint8_t byte, bool is_commented)
{
    return rr_pem_counts(byte) && !(is_commented && rr_pem_is_comment_mark(byte));
}

static bool decode(uint8_t *content, size_t capacity, size_t *size, const uint8_t *text,
                   const uint8_t *end, bool is_commented)
{
    uint8_t group[GROUP_CHARACTERS];
    uint8_t bytes[GROUP_BYTES];
    size_t filled = 0;

    for (*size = 0; text < end; text++) {
        if (!is_in_body(*text, is_commented))
            continue;
        group[filled++] = *text;
        if (filled < GROUP_CHARACTERS)
            continue;

        const bool follows_padding = *size % GROUP_BYTES != 0;
        const int count = decode_group(bytes, group);
        if (count == 0 || follows_padding)
            return false;
        for (int i = 0; i < count; i++, ++*size) {
            if (*size < capacity)
                content[*size] = bytes[i];
        }
        filled = 0;
    }
    return filled == 0;
}

bool rr_armour_decode(uint8_t *content, size_t capacity, size_t *size, const uint8_t *text,
                      const uint8_t *end)
{
    return decode(content, capacity, size, text, end, false);
}

enum rr_armour_result rr_dearmour_block(void *content, size_t capacity, size_t *size,
                                        const struct rr_pem_block *block)
{
    if (!block->is_whole)
        return RR_ARMOUR_TRUNCATED;
    return decode(content, capacity, size, block->body, block->body_end, block->is_commented)
               ? RR_ARMOUR_OK
               : RR_ARMOUR_DAMAGED;
}

void rr_armour_overwrite(uint8_t *text, const struct rr_pem_block *block, const void *content,
                         size_t size)
{
    uint8_t *body = text + (block->body - text);

    for (size_t done = 0; done < size; done += GROUP_BYTES) {
        uint8_t group[GROUP_CHARACTERS + 1];

        EVP_EncodeBlock(group, (const uint8_t *)content + done,
                        size - done < GROUP_BYTES ? (int)(size - done) : GROUP_BYTES);
        for (size_t i = 0; i < GROUP_CHARACTERS; body++) {
            if (is_in_body(*body, block->is_commented))
                *body = group[i++];
        }
    }
}

static bool is_wanted(const struct rr_pem_block *block, const char *label)
{
    return !block->is_commented && rr_pem_label_is(block->label, label);
}

static enum rr_armour_result dearmour_next(void *content, size_t capacity, size_t *size,
                                           struct rr_pem_block *block, struct rr_pem_walk *walk,
                                           const char *label)
{
    enum rr_armour_result result = RR_ARMOUR_ABSENT;

    while (rr_pem_next(walk, block)) {
        if (!is_wanted(block, label))
            continue;
        result = rr_dearmour_block(content, capacity, size, block);
        if (block->body)
            break;
    }
    return result;
}

enum rr_armour_result rr_dearmour(void *content, size_t capacity, size_t *size, const uint8_t *text,
                                  size_t text_size, const char *label)
{
    if (text_size == 0)
        return RR_ARMOUR_ABSENT;

    struct rr_pem_walk walk = {.next = text, .end = text + text_size};
    struct rr_pem_block block;
    const enum rr_armour_result result =
        dearmour_next(content, capacity, size, &block, &walk, label);

    while (rr_pem_next(&walk, &block)) {
        if (block.body && is_wanted(&block, label))
            return RR_ARMOUR_SEVERAL;
    }
    return result;
}

regrsa_status regrsa_pem_decode(uint8_t *content, size_t content_cap, size_t *content_len,
                                size_t *offset, const uint8_t *text, size_t text_len,
                                const char *label)
{
    enum rr_armour_result result = RR_ARMOUR_ABSENT;
    struct rr_pem_walk walk;
    struct rr_pem_block block;
    size_t size = 0;

    if ((!content && content_cap) || !content_len || !offset || (!text && text_len) || !label)
        return rr_fail_null();
    if (*offset < text_len) {
        walk = (struct rr_pem_walk){.next = text + *offset, .end = text + text_len};
        result = dearmour_next(content, content_cap, &size, &block, &walk, label);
    }
    if (result == RR_ARMOUR_ABSENT)
        return rr_fail(REGRSA_ERR_NOT_FOUND, "it has no \"BEGIN %s\" line", label);
    if (result != RR_ARMOUR_OK)
        return rr_report_armour(result, "its PEM block");
    RR_TRY(rr_check_capacity(content_cap, size));
    *content_len = size;
    *offset = (size_t)(walk.next - text);
    return REGRSA_OK;
}

regrsa_status rr_report_armour(enum rr_armour_result result, const char *what)
{
    switch (result) {
    case RR_ARMOUR_SEVERAL:
        return rr_fail_hint(REGRSA_ERR_FORMAT, "keep each in a file of its own",
                            "%s is one of several in its file", what);
    case RR_ARMOUR_TRUNCATED:
        return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE,
                            "%s is truncated: its BEGIN or END line is missing", what);
    default:
        return rr_fail_hint(REGRSA_ERR_FORMAT, RR_HINT_RESTORE,
                            "%s is damaged: its base64 is not valid", what);
    }
}

regrsa_status rr_armour(uint8_t *text, size_t capacity, size_t *text_size, const void *content,
                        size_t size, const char *label)
{
    char begin[BOUNDARY_BYTES];
    char end[BOUNDARY_BYTES];
    const size_t begin_length = format_boundary(begin, "BEGIN", label);
    const size_t end_length = format_boundary(end, "END", label);
    const size_t lines = 2 + (size + BYTES_PER_LINE - 1) / BYTES_PER_LINE;
    const size_t needed = begin_length + (size + GROUP_BYTES - 1) / GROUP_BYTES * GROUP_CHARACTERS +
                          end_length + lines;

    RR_TRY(rr_check_capacity(capacity, needed));
    text = mempcpy(text, begin, begin_length);
    *text++ = '\n';
    for (size_t done = 0; done < size; done += BYTES_PER_LINE) {
        const size_t bytes = size - done < BYTES_PER_LINE ? size - done : BYTES_PER_LINE;

        text += EVP_EncodeBlock(text, (const uint8_t *)content + done, (int)bytes);
        *text++ = '\n';
    }
    text = mempcpy(text, end, end_length);
    *text = '\n';
    *text_size = needed;
    return REGRSA_OK;
}
