/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Recognises private keys in formats that regrsa does not read, by what only a private one has. */
#ifndef RR_SURVEY_MARKS_H
#define RR_SURVEY_MARKS_H

#include "lib/base/crypto.h"

#include <stdbool.h>

/* Such as "a JSON Web Key", or NULL. `text` is the visible characters of `bytes`, terminated. */
const char *rr_find_marked_key(struct rr_bytes bytes, const char *text);

/* Whether the PEM body at `at` soon has a key's base64, and not a placeholder or program text. */
bool rr_has_encoded_data(const uint8_t *at, const uint8_t *end);

#endif
