// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "der_writer.h"

#include "core/freestanding.h"

uint8_t *rr_prepend_header(uint8_t *start, const uint8_t *end, int tag)
{
    const int length = (int)(end - start);
    uint8_t *header = start - (ASN1_object_size(0, length, tag) - length);
    uint8_t *cursor = header;

    ASN1_put_object(&cursor, tag == V_ASN1_SEQUENCE, length, tag, V_ASN1_UNIVERSAL);
    return header;
}

uint8_t *rr_prepend_integer(uint8_t *end, const uint8_t *little_endian, size_t size)
{
    while (size > 0 && little_endian[size - 1] == 0)
        size--;

    uint8_t *start = end - size;
    rr_copy_reversed(start, little_endian, size);
    if (size == 0 || *start & 0x80)
        *--start = 0;
    return rr_prepend_header(start, end, V_ASN1_INTEGER);
}
