// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "inspect.h"

#include "cli/interruption.h"
#include "lib/private/page_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define BARE_KEY "regrsaSK" /* the magic; a small version number follows */

enum { CHUNK_BYTES = 32768, OVERLAP_BYTES = 32 };

/* The latest chunk, after the end of the one before it, so that no word is split. */
struct window {
    uint8_t bytes[OVERLAP_BYTES + CHUNK_BYTES];
    size_t size;
};

struct reading {
    struct window raw;
    struct window visible; /* the characters that count in PEM */
    size_t zeros;          /* in the run that is being read */
    size_t longest_zeros;  /* of the runs that other bytes followed */
    bool has_narrow_label; /* a sealed key's label, one byte to a character */
    bool is_bare_key, is_text_archive, has_armour;
};

static void slide(struct window *window)
{
    if (window->size > OVERLAP_BYTES) {
        memmove(window->bytes, window->bytes + window->size - OVERLAP_BYTES, OVERLAP_BYTES);
        window->size = OVERLAP_BYTES;
    }
}

static bool contains(const struct window *window, const char *word)
{
    return memmem(window->bytes, window->size, word, strlen(word)) != NULL;
}

static bool starts_with(const struct window *window, const char *magic)
{
    return window->size >= strlen(magic) && memcmp(window->bytes, magic, strlen(magic)) == 0;
}

static bool has_bare_key(const struct window *window)
{
    const uint8_t *at = window->bytes, *end = at + window->size;

    while ((at = memmem(at, (size_t)(end - at), BARE_KEY, strlen(BARE_KEY))) != NULL) {
        at += strlen(BARE_KEY);
        if (at<end && * at> 0 && *at < '\t')
            return true;
    }
    return false;
}

/* Part of a sealed key's label, at each of base64's three alignments. */
static bool has_key_in_base64(const struct window *visible)
{
    return contains(visible, "TiBSRUdSU0EgU0VBTEVEIEtFWS0t") ||
           contains(visible, "IFJFR1JTQSBTRUFMRUQgS0VZLS0t") ||
           contains(visible, "UkVHUlNBIFNFQUxFRCBLRVktLS0t");
}

/* A SEQUENCE that starts with the version, 3. That of a lone key is 0 or 1. */
bool rr_is_pkcs12(const uint8_t *data, size_t size)
{
    enum { HEADER_BYTES = 8 };

    return size > HEADER_BYTES && data[0] == 0x30 && memmem(data, HEADER_BYTES, "\x02\x01\x03", 3);
}

static void inspect_start(struct rr_inspection *found, struct reading *reading)
{
    /* gzip, bzip2, xz, Zstandard, LZ4, zip and 7z */
    static const char *const compressed[] = {"\x1f\x8b",    "BZh",    "\3757zXZ",  "(\xb5/\xfd",
                                             "\x04\"M\x18", "PK\3\4", "7z\xbc\xaf"};

    for (size_t i = 0; i < sizeof compressed / sizeof *compressed; i++)
        found->is_compressed |= starts_with(&reading->raw, compressed[i]);
    found->is_pkcs12 = rr_is_pkcs12(reading->raw.bytes, reading->raw.size);
    reading->is_bare_key = starts_with(&reading->raw, BARE_KEY);
    reading->is_text_archive = starts_with(&reading->raw, "!<arch>");
}

static void inspect_chunk(struct rr_inspection *found, struct reading *reading, size_t size)
{
    struct window *raw = &reading->raw, *visible = &reading->visible;

    for (size_t i = raw->size - size; i < raw->size; i++) {
        const uint8_t byte = raw->bytes[i];

        if (byte > ' ' && byte <= '~')
            visible->bytes[visible->size++] = byte;
        if (byte != 0 && reading->zeros > reading->longest_zeros)
            reading->longest_zeros = reading->zeros;
        reading->zeros = byte == 0 ? reading->zeros + 1 : 0;
    }
    found->has_sealed_key |= contains(visible, "REGRSASEALEDKEY-----") || has_bare_key(raw);
    found->has_encoded_key |= has_key_in_base64(visible);
    found->has_vault |= contains(visible, "REGRSAVAULT-----");
    found->has_clear_key |= contains(visible, "PRIVATEKEY-----");
    found->has_certificate |= contains(visible, "CERTIFICATE-----");
    reading->has_armour |= contains(visible, "-----BEGIN");
    reading->has_narrow_label |= contains(raw, REGRSA_SEALED_KEY_LABEL);
    slide(raw);
    slide(visible);
}

/* Text has no zero bytes but for padding at its end, and those within UTF-16's or UTF-32's units.
 */
static bool is_text(const struct reading *reading)
{
    return !reading->is_text_archive &&
           reading->longest_zeros <= (reading->has_narrow_label ? 0 : 3);
}

static bool inspect(struct rr_inspection *found, struct reading *reading, int fd)
{
    for (bool is_first = true;; is_first = false) {
        const ssize_t size = read(fd, reading->raw.bytes + reading->raw.size, CHUNK_BYTES);

        if (size < 0 || rr_interrupted())
            return false;
        if (size == 0)
            break;
        reading->raw.size += (size_t)size;
        if (is_first)
            inspect_start(found, reading);
        inspect_chunk(found, reading, (size_t)size);
    }
    found->is_key_file = reading->is_bare_key || is_text(reading);
    return true;
}

bool rr_inspect_file(struct rr_inspection *found, const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    struct reading reading = {0};

    *found = (struct rr_inspection){0};
    if (fd < 0)
        return false;
    const bool inspected = inspect(found, &reading, fd);
    const int error = errno;

    if (found->has_clear_key || !reading.has_armour)
        regrsa_evict_file(fd);
    explicit_bzero(&reading, sizeof reading);
    close(fd);
    errno = error;
    return inspected;
}
