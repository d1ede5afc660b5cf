/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Intel's Data Operand Independent Timing Mode. From Ice Lake on, Intel promises that an
 * instruction's time is independent of its data only in this mode, and Linux never turns it on.
 */
#ifndef RR_DOITM_H
#define RR_DOITM_H

void rr_doitm_init(void);

/* Call these around a step, with interrupts off. The mode would slow other programs down. */
void rr_doitm_begin(void);
void rr_doitm_end(void);

#endif
