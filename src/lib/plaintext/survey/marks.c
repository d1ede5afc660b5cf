// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "marks.h"

#include <string.h>

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define BASE64 UPPER LOWER "0123456789+/"
#define PEM_IN_BASE64 "a PEM key, encoded again in base64"

/* A 256-bit key takes 43 characters, and a line of PEM at least 64. */
enum { KEY_CHARACTERS = 40, LINE_CHARACTERS = 48, HEADER_BYTES = 1024 };

/* The text has `format`, and `mark` with a key's worth of characters after it. */
static const struct text_mark {
    const char *format, *mark, *what;
} text_marks[] = {
    {"\"kty\"", "\"d\":\"", "a JSON Web Key"},
    {"<RSAKeyValue", "<D>", "a key in .NET's XML format"},
    {"PuTTY-User-Key-File-", "Private-Lines:", "a key in PuTTY's format"},
    {"BEGINSSH2ENCRYPTEDPRIVATEKEY", "P2/56w", "a key in ssh.com's format"},
    {"Private-key-format:", "PrivateExponent:", "a DNSSEC key in BIND's format"},
    {"Private-key-format:", "PrivateKey:", "a DNSSEC key in BIND's format"},
    {"[Interface]", "PrivateKey=", "a WireGuard key"},
    {"[WireGuard]", "PrivateKey=", "a WireGuard key"},
    {"", "AGE-SECRET-KEY-1", "an age key"},
    /* The end of a private key's label, at each of base64's three alignments. */
    {"", "UFJJVkFURSBLRVktLS0t", PEM_IN_BASE64},
    {"", "SVZBVEUgS0VZLS0t", PEM_IN_BASE64},
    {"", "UklWQVRFIEtFWS0tLS0t", PEM_IN_BASE64},
};

/* The file starts with `magic`, and has `mark`. */
static const struct binary_mark {
    const char *magic, *mark, *what;
} binary_marks[] = {
    /* A keystore of certificates lacks the identifier of the cipher that protects a key. */
    {"\xfe\xed\xfe\xed", "\x2b\x06\x01\x04\x01\x2a\x02\x11\x01\x01", "a Java keystore (JKS)"},
    {"\xce\xce\xce\xce", "\x2b\x06\x01\x04\x01\x2a\x02\x13\x01", "a Java keystore (JCEKS)"},
    {"\x1e\xf1\xb5\xb0", "\x07\x02", "a key in Microsoft's PVK format"},
    {"\x07\x02", "RSA2", "a key in Microsoft's MSBLOB format"},
};

static bool starts_with(struct rr_bytes bytes, const char *magic)
{
    return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

static bool has_text_mark(const char *text, const struct text_mark *row)
{
    const char *at = strstr(text, row->format) ? text : NULL;

    while (at && (at = strstr(at, row->mark)) != NULL) {
        at += strlen(row->mark);
        if (strspn(at, BASE64 "-_") >= KEY_CHARACTERS)
            return true;
    }
    return false;
}

/* As "openssl pkey -text" prints them. Beside their key's block, they are not another key. */
static bool has_numbers_as_text(const char *text)
{
    const char *at = strstr(text, "privateExponent:");

    if (!at)
        at = strstr(text, "priv:");
    return at && strspn(strchr(at, ':'), ":0123456789abcdef") >= KEY_CHARACTERS &&
           !strstr(text, "PRIVATEKEY-----");
}

const char *rr_find_marked_key(struct rr_bytes bytes, const char *text)
{
    for (size_t i = 0; i < sizeof binary_marks / sizeof *binary_marks; i++) {
        const struct binary_mark *row = &binary_marks[i];

        if (starts_with(bytes, row->magic) &&
            memmem(bytes.data, bytes.size, row->mark, strlen(row->mark)))
            return row->what;
    }
    /* A program that reads one of these formats has its marks, among other strings. */
    if (memmem(bytes.data, bytes.size, "\0\0\0\0", sizeof "\0\0\0\0" - 1))
        return NULL;
    for (size_t i = 0; i < sizeof text_marks / sizeof *text_marks; i++)
        if (has_text_mark(text, &text_marks[i]))
            return text_marks[i].what;
    return has_numbers_as_text(text) ? "a key's numbers as text" : NULL;
}

bool rr_has_encoded_data(const uint8_t *at, const uint8_t *end)
{
    bool has_upper = false, has_lower = false;
    size_t run = 0;

    if (end - at > HEADER_BYTES)
        end = at + HEADER_BYTES;
    for (; at < end; at++) {
        /* UTF-16 has a zero beside each character, and a mail may have wrapped the lines. */
        if ((*at == 0 && (at[-1] == 0 || at[-2] == 0)) || *at == '\r' || *at == '\n')
            continue;
        run = *at && strchr(BASE64, *at) ? run + 1 : 0;
        has_upper = run > 0 && (has_upper || strchr(UPPER, *at));
        has_lower = run > 0 && (has_lower || strchr(LOWER, *at));
        if (run >= LINE_CHARACTERS && has_upper && has_lower)
            return true;
    }
    return false;
}
