// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Counts for each key. `sealed` is at least REGRSA_AGENT_KEY_ID_SIZE bytes long. */
#ifndef RR_KEY_STATS_H
#define RR_KEY_STATS_H

#include <regrsa_agent.h>

#include <stdbool.h>

/*
 * Adds the numbers in `use` to its key's counts. Only a key that is authentic starts a new entry,
 * so that no client can fill the table, or enter one key under another's id.
 */
void rr_key_stats_add(const uint8_t *sealed, size_t size, const regrsa_key_counts *use,
                      bool is_authentic);

/* Returns `text`, or NULL if this is no sealed key. */
const char *rr_key_stats_fingerprint(char text[REGRSA_FINGERPRINT_SIZE], const uint8_t *sealed,
                                     size_t size);

/* Copies as many whole regrsa_key_counts as fit, and returns their size in bytes. */
size_t rr_key_stats_list(uint8_t *bytes, size_t capacity, size_t first);

#endif
