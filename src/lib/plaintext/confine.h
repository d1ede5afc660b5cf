// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* For the moments in which C code and libraries handle secrets. */
#ifndef RR_CONFINE_H
#define RR_CONFINE_H

#include <regrsa.h>

typedef regrsa_status rr_confined_function(void *argument);

/*
 * Runs `function` on a stack of its own, then wipes that stack and every register. So locals need
 * no wiping, and nothing stays behind in a library's dead frames, in the dynamic linker's register
 * save area or in a signal frame. The heap remains the function's responsibility.
 *
 * Signals stay deliverable, since the function may prompt; their frames land on the wiped stack,
 * or on the thread's alternate signal stack, which is wiped too. Also calls rr_crypto_start(), and
 * drops what `function` added to libcrypto's error queue. A nested call shares the outer one's
 * stack, and its wipe.
 */
regrsa_status rr_confine(rr_confined_function *function, void *argument);

/*
 * Runs `function`, which calls the application, back on the stack that rr_confine() was called on:
 * Go and other runtimes accept a callback nowhere else. Then wipes the top 16 KiB that it used.
 */
regrsa_status rr_call_outside(rr_confined_function *function, void *argument);

#endif
