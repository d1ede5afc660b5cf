/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * libcrypto's encoder frees a copy of a key without wiping it, so private keys are encoded with
 * these. DER is written backwards: each takes the start of what follows, and returns its own.
 */
#ifndef RR_DER_WRITER_H
#define RR_DER_WRITER_H

#include <openssl/asn1.h>

#include <stdint.h>

/* For the content from `start` to `end`. `tag` is a V_ASN1_ constant. */
uint8_t *rr_prepend_header(uint8_t *start, const uint8_t *end, int tag);

uint8_t *rr_prepend_integer(uint8_t *end, const uint8_t *little_endian, size_t size);

#endif
