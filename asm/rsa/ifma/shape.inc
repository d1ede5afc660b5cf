; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Assembles the engine for the size class that SHAPE chose. LOCAL(multiply), for one, becomes
; the symbol ifma_1024_multiply.
;
; The contracts share these terms. k is PRIME_BITS, and R is 2^(52 LIMBS). "Set up" means that M, N
; and M_INV belong to one prime. Any routine may dirty SUM, T, k4-k6, rax and the flags. It needs
; what ENTER_PHASE sets, and leaves unchanged every register that its contract does not name, but
; those of A, B, M and N beyond REGS. Every vector is secret and every general register public. A
; routine that reads memory may end the step through step_failed.

%assign PRIME_BYTES PRIME_BITS / 8
%assign LANES 8 / WAYS
%assign LOWEST_LANES (1 | 1 << LANES) & 0xff
%assign SPARE_BITS LIMBS * LIMB_BITS - PRIME_BITS
%assign PAIRED REGS == 4 && LIMBS == 30 ; see paired.inc
%assign NUMBER_BYTES REGS * VECTOR_BYTES
%assign SLOT_BYTES NUMBER_BYTES + VECTOR_BYTES
%assign PRIME_STRIPS PRIME_BYTES / STRIP_BYTES

%if SPARE_BITS < 16 || LIMBS > REGS * LANES || REGS < 4 || REGS > MAX_REGS
  %error "this shape cannot hold its primes"
%endif

%define LOCAL(name) ifma_%[PRIME_BITS]_ %+ name

%include "rsa/ifma/arithmetic.inc"
%include "rsa/ifma/slots.inc"
%include "rsa/ifma/table.inc"
%include "rsa/ifma/operands.inc"
%include "rsa/ifma/shares.inc"
%include "rsa/ifma/public_exponent.inc"
%include "rsa/ifma/prepare.inc"
%include "rsa/ifma/exponentiate.inc"
%include "rsa/ifma/recombine.inc"
%include "rsa/ifma/check.inc"
%include "rsa/ifma/schedule.inc"

%ifmacro AFTER_SHAPE                    ; probe.asm's
        AFTER_SHAPE
%endif
