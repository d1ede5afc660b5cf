/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Shows, at load, that the scrub works with this CPU and this kernel's entry code. */
#ifndef RR_NMI_SELF_TEST_H
#define RR_NMI_SELF_TEST_H

/* Needs the handler registered. Logs why it fails. */
int rr_nmi_self_test(void);

#endif
