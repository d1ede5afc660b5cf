/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Keeps an NMI from leaving a step's general registers in memory. */
#ifndef RR_NMI_H
#define RR_NMI_H

#include <linux/types.h>

/* Fails unless a trial NMI is scrubbed and redirected as intended. */
int rr_nmi_init(void);
void rr_nmi_exit(void);

/*
 * Call these with interrupts off, around a routine that keeps `frame` as rr_work.frame describes.
 * An NMI then makes the routine resume at `exit`, and return RR_RESTART.
 */
void rr_nmi_shelter_begin(const u64 *frame, unsigned long exit);
void rr_nmi_shelter_end(void);

#endif
