; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The engine but for its entry point, and which step does what.

%include "rsa/step.inc"
%include "rsa/mulx/shared_steps.inc"
%include "rsa/fma/arithmetic.inc"
%include "rsa/fma/exponent.inc"

; What the first power step reads, as POWER_SLOT finds it.
FIRST_POWER             equ fma_slot.power + SLOT_BYTES

; PHASES: the table for the size class PRIME_BITS.
%macro PHASES 1
%assign %%steps         %1              ; for one exponent, so that each is within about 100 microseconds
%assign %%pace          (WINDOWS + %%steps - 1) / %%steps
%if %%pace * (%%steps - 1) >= WINDOWS
  %error "PHASES: the last step would have no window"
%endif
        PACED   SIZED(table_phase), SIZED(table_step)
        PACED   SIZED(power_phase), SIZED(power_step), WINDOWS, %%pace

SIZE_CLASS PRIME_BITS, LIMB_BITS, NUMBER_LIMBS, 1
        BLIND_PHASE PRIME_BITS, PRIME_P
        PHASE   "table", SIZED(table_phase), PRIME_P
        PHASE   "power", SIZED(power_phase), PRIME_P, %%steps
        BLIND_PHASE PRIME_BITS, PRIME_Q
        PHASE   "table", SIZED(table_phase), PRIME_Q
        PHASE   "power", SIZED(power_phase), PRIME_Q, %%steps
        CLOSING_PHASES PRIME_BITS
END_SIZE_CLASS
%endmacro

%assign PRIME_BITS 1024
%include "rsa/fma/shape.inc"
%include "rsa/fma/exponentiate.inc"
PHASES 3

%assign PRIME_BITS 1536
%include "rsa/fma/shape.inc"
%include "rsa/fma/exponentiate.inc"
PHASES 14

%assign PRIME_BITS 2048
%include "rsa/fma/shape.inc"
%include "rsa/fma/exponentiate.inc"
PHASES 26
