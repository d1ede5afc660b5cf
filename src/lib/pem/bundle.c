// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "lib/private/bundle.h"

#include "lib/base/error.h"
#include "lib/base/host_state.h"
#include "pem_finder.h"

#include <stdlib.h>
#include <string.h>

static bool label_ends_with(const char *found, const char *ending)
{
    for (; *found; found++)
        if (rr_pem_label_is(found, ending))
            return true;
    return false;
}

/* Steps back from a block's body to where the visible characters "-----BEGIN" start. */
static const uint8_t *start_of(const uint8_t *text, const struct rr_pem_block *block)
{
    static const char opening[] = "-----BEGIN";
    const uint8_t *at = block->body;

    for (size_t left = strlen(opening); left > 0 && at > text;) {
        if (rr_pem_counts(*--at))
            left = *at == (uint8_t)opening[left - 1] ? left - 1 : strlen(opening) - (*at == 'N');
    }
    return at;
}

regrsa_status regrsa_bundle_find(struct rr_block_place *place, const uint8_t *text, size_t size,
                                 const char *label)
{
    struct rr_pem_walk walk = {.next = text, .end = text + size};
    struct rr_pem_block block;
    size_t count = 0;

    while (rr_pem_next(&walk, &block)) {
        if (!label_ends_with(block.label, label))
            continue;
        if (!block.is_whole || block.is_commented || count++ > 0)
            return rr_fail(REGRSA_ERR_FORMAT,
                           "it holds several keys, or one that is truncated or commented out");
        *place = (struct rr_block_place){(size_t)(start_of(text, &block) - text),
                                         (size_t)(block.body - text), (size_t)(walk.next - text)};
    }
    return count ? REGRSA_OK : rr_fail(REGRSA_ERR_NOT_FOUND, "it has no \"%s\" block", label);
}

/* The number of bytes at `text` that do not count. A visible one follows within the block. */
static size_t gap_at(const uint8_t *text)
{
    size_t size = 0;

    while (!rr_pem_counts(text[size]))
        size++;
    return size;
}

regrsa_status regrsa_bundle_replace(uint8_t **result, size_t *result_size, const uint8_t *text,
                                    size_t size, const struct rr_block_place *place,
                                    const uint8_t *pem, size_t pem_size)
{
    RR_KEEP_HOST_STATE;
    /* What lies between two characters, as UTF-16's zero does, and between two lines. */
    const uint8_t *padding = text + place->start + 1, *line_end = text + place->body;
    const size_t padding_size = gap_at(padding), line_end_size = gap_at(line_end);
    size_t total = size - (place->end - place->start);

    while (pem_size > 0 && pem[pem_size - 1] == '\n')
        pem_size--;
    for (size_t i = 0; i < pem_size; i++)
        total += pem[i] == '\n' ? line_end_size : 1 + (i > 0 && pem[i - 1] != '\n') * padding_size;
    if (total > REGRSA_MAX_FILE_SIZE)
        return rr_fail(REGRSA_ERR_LIMIT, "the file would be larger than 1 MiB");
    *result = malloc(total + 1);
    if (!*result)
        return rr_fail_memory();

    uint8_t *at = mempcpy(*result, text, place->start);
    for (size_t i = 0; i < pem_size; i++) {
        if (pem[i] == '\n') {
            at = mempcpy(at, line_end, line_end_size);
            continue;
        }
        if (i > 0 && pem[i - 1] != '\n')
            at = mempcpy(at, padding, padding_size);
        *at++ = pem[i];
    }
    memcpy(at, text + place->end, size - place->end);
    *result_size = total;
    return REGRSA_OK;
}
