/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The last part of both import and keygen. */
#ifndef RR_CLI_SEALING_H
#define RR_CLI_SEALING_H

#include "cli/command.h"

/* Says that `path` now holds this key, and warns if it is weak. */
void rr_announce_sealed_key(const char *path, const uint8_t *sealed, size_t size);

/* Writes a newly sealed key to the output, and announces it. */
bool rr_save_sealed_key(const struct rr_call *call, const uint8_t *sealed, size_t size);

#endif
