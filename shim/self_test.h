/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef RR_SELF_TEST_H
#define RR_SELF_TEST_H

/* Unlocks with a published master key, checks a known answer, and locks again. */
int rr_self_test(void);

#endif
