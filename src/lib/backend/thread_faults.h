/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef RR_THREAD_FAULTS_H
#define RR_THREAD_FAULTS_H

/* A backend adds to what regrsa_take_thread_faults() gives. */
void rr_add_thread_faults(unsigned int count);

#endif
