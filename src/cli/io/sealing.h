/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The last part of both import and keygen. */
#ifndef RR_CLI_SEALING_H
#define RR_CLI_SEALING_H

#include "bundle.h"
#include "cli/command.h"

/* Writes a newly sealed key to the output, says so, and warns if the key is weak. */
bool rr_save_sealed_key(const struct rr_call *call, const uint8_t *sealed, size_t size);

/* The same, but into `bundle` unless that is NULL. */
bool rr_save_sealed_key_in(const struct rr_call *call, struct rr_bundle *bundle,
                           const uint8_t *sealed, size_t size);

#endif
