// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * tpm2-tss has no timeout that works with every TCTI. So once the time is up, a timer's signal
 * makes each of its waits fail, and it returns by its usual way, which wipes what it frees.
 */
#ifndef RR_TPM_DEADLINE_H
#define RR_TPM_DEADLINE_H

#include <stdbool.h>

/* Call it just before the TCTI is opened. Returns false with errno. */
bool rr_deadline_start(unsigned int seconds);
void rr_deadline_stop(void);

/* Whether any deadline of this process has passed. */
bool rr_deadline_was_missed(void);

#endif
