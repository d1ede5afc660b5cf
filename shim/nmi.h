/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Keeps an NMI from leaving a step's registers in memory. */
#ifndef RR_NMI_H
#define RR_NMI_H

#include <linux/types.h>

/* Fails unless a test NMI is scrubbed and redirected as intended. */
int rr_nmi_init(void);
void rr_nmi_exit(void);

enum rr_scrub_kind {
	RR_SCRUB_STEP, /* inside kernel_fpu_begin(), with secrets in any register */
	RR_SCRUB_KEY, /* secrets in general registers; the vector registers are somebody else's */
	RR_SCRUB_SELF_TEST, /* the NMI is the module's own, and its frame's layout is in doubt */
};

/*
 * Call these with interrupts off, around a routine that keeps `frame` as rr_work.frame describes.
 * An NMI then makes the routine resume at `exit`, and return RR_RESTART.
 */
void rr_nmi_scrub_begin(enum rr_scrub_kind kind, const u64 *frame, unsigned long exit);
void rr_nmi_scrub_end(void);

/* For nmi_self_test.c: whether FRED delivers NMIs, and the top of the stack that this CPU's use. */
bool rr_nmi_by_fred(void);
void *rr_nmi_stack_end(void);

#endif
