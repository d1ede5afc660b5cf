/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* SSH's fields (RFC 4251, section 5), for key files, public keys and the agent protocol. */
#ifndef RR_PRIVATE_SSH_WIRE_H
#define RR_PRIVATE_SSH_WIRE_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { RR_WIRE_LENGTH_BYTES = sizeof(uint32_t) }; /* before each string, and each message */

/* Bytes yet to be read. Reading past the end sets `data` to NULL, and it stays so. */
struct rr_wire {
    const uint8_t *data;
    size_t size;
};

static inline struct rr_wire rr_wire_take(struct rr_wire *from, size_t size)
{
    const struct rr_wire taken = {from->data, size};

    if (!from->data || size > from->size)
        return *from = (struct rr_wire){NULL, 0};
    from->data += size;
    from->size -= size;
    return taken;
}

static inline uint32_t rr_wire_take_u32(struct rr_wire *from)
{
    const uint8_t *b = rr_wire_take(from, sizeof(uint32_t)).data;

    return b ? (uint32_t)b[0] << 24 | (uint32_t)b[1] << 16 | (uint32_t)b[2] << 8 | b[3] : 0;
}

static inline struct rr_wire rr_wire_take_string(struct rr_wire *from)
{
    return rr_wire_take(from, rr_wire_take_u32(from));
}

/* Each of these appends a field, for which there must be room, and returns its end. */

static inline uint8_t *rr_wire_put_u32(uint8_t *to, size_t number)
{
    const uint32_t big_endian = htobe32((uint32_t)number);

    return mempcpy(to, &big_endian, sizeof big_endian);
}

static inline uint8_t *rr_wire_put_string(uint8_t *to, const void *bytes, size_t size)
{
    return mempcpy(rr_wire_put_u32(to, size), bytes, size);
}

static inline uint8_t *rr_wire_put_text(uint8_t *to, const char *text)
{
    return rr_wire_put_string(to, text, strlen(text));
}

/* `bytes` is a big-endian number that is not negative. */
static inline uint8_t *rr_wire_put_integer(uint8_t *to, const uint8_t *bytes, size_t size)
{
    for (; size > 0 && *bytes == 0; size--)
        bytes++;

    const bool needs_sign_byte = size > 0 && (*bytes & 0x80);
    to = rr_wire_put_u32(to, size + needs_sign_byte);
    if (needs_sign_byte)
        *to++ = 0;
    return mempcpy(to, bytes, size);
}

/* Makes a string of what was appended from `length + 4` up to `end`, and returns `end`. */
static inline uint8_t *rr_wire_close_string(uint8_t *length, uint8_t *end)
{
    rr_wire_put_u32(length, (size_t)(end - length) - RR_WIRE_LENGTH_BYTES);
    return end;
}

#endif
