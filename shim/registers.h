/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The routines of registers.S, which keep `frame` as a step keeps rr_work.frame. */
#ifndef RR_REGISTERS_H
#define RR_REGISTERS_H

#include "core/step.h"

/* Sets DR0-DR3 from the 32 bytes at `master_key`. Returns RR_MORE. */
enum rr_outcome rr_load_master_key(const u8 *master_key, u64 *frame);

/* Takes an NMI with `marker` in every general register. Returns RR_MORE if nothing stops it. */
enum rr_outcome rr_provoke_nmi(u64 marker, u64 *frame);

extern const char rr_load_master_key_exit[], rr_provoke_nmi_exit[];

#endif
