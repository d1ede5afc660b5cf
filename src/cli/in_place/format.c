// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "format.h"

#include <string.h>

#define OPENSSH_LABEL "OPENSSH PRIVATE KEY"

static const char lines[][RR_FORMAT_LINE_BYTES] = {
    [RR_FORMAT_OPENSSH] = "Original format: OpenSSH",
    [RR_FORMAT_DER] = "Original format: DER",
};

enum rr_key_format rr_format_of_clear_key(const struct rr_bundle *bundle)
{
    const struct rr_block_place *place = &bundle->place;

    if (place->end == 0)
        return RR_FORMAT_DER;
    return memmem(bundle->old.data + place->start, place->body - place->start, OPENSSH_LABEL,
                  strlen(OPENSSH_LABEL))
               ? RR_FORMAT_OPENSSH
               : RR_FORMAT_PEM;
}

size_t rr_append_format_line(uint8_t *sealed, size_t size, enum rr_key_format format)
{
    if (format == RR_FORMAT_PEM)
        return size;

    uint8_t *end = mempcpy(sealed + size, lines[format], strlen(lines[format]));
    *end++ = '\n';
    return (size_t)(end - sealed);
}

enum rr_key_format rr_take_format_line(struct rr_bundle *bundle)
{
    const char *const text = (const char *)bundle->old.data;
    const char *next = text + bundle->place.end;

    next += strspn(next, " \t\r\n");
    for (enum rr_key_format format = RR_FORMAT_OPENSSH; format <= RR_FORMAT_DER; format++) {
        if (strncmp(next, lines[format], strlen(lines[format])) != 0)
            continue;
        next += strlen(lines[format]);
        bundle->place.end = (size_t)(next - text);
        if (format == RR_FORMAT_OPENSSH)
            return format;
        /* DER can be only a whole file, so text that was added since makes it PEM. */
        return bundle->place.start == 0 && !next[strspn(next, " \t\r\n")] ? format : RR_FORMAT_PEM;
    }
    return RR_FORMAT_PEM;
}
