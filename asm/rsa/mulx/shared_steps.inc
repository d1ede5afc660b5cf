; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Everything but the exponentiation, for each engine that computes the rest with MULX.
;
; A routine whose name ends in _step does one step's work. It takes its arguments from the variables
; that begin_step has set, may dirty any register, and returns the step's outcome in eax.

%include "rsa/mulx/arithmetic.inc"
%include "rsa/mulx/wide.inc"
%include "rsa/mulx/public_exponent.inc"
%include "rsa/mulx/blind.inc"
%include "rsa/mulx/recombine.inc"
%include "rsa/mulx/check.inc"

; begin_step: sets a step's variables
;
; The phase counts down through `total` items, `pace` of them to a step.
;
; Register   Entry                        Exit
; eax        which of the phase's steps   public
; ecx        the prime                    public
; esi        total                        public
; edi        pace                         unchanged
; xmm0       -                            public
ROUTINE begin_step
        REMEMBER var.prime, ecx
        REMEMBER var.part, eax
        imul    eax, edi
        sub     esi, eax
        REMEMBER var.position, esi
        xor     eax, eax
        sub     esi, edi
        cmovb   esi, eax
        REMEMBER var.stop, esi
        jmp     begin_sealing
END_ROUTINE

; PACED: defines a phase's routine, which sets the step's variables and goes on to its work.
%macro PACED 2-4 0, 0
%define %%work          %2              ; %1 names the routine
%define %%total         %3              ; a constant, or BITS_OF_E
%define %%pace          %4
ROUTINE %1
  %ifidn %%total, BITS_OF_E
        mov     r8d, eax
        mov     r9d, ecx
        call    exponent_bits
        lea     esi, [rax - 1]          ; starting from the factor accounts for the top bit
        mov     eax, r8d
        mov     ecx, r9d
  %else
        mov     esi, %%total
  %endif
        mov     edi, %%pace
        call    begin_step
        jmp     %%work
END_ROUTINE
%endmacro

; How many bits of e keep a step within about 100 microseconds.
%define pace_over_e(prime_bits) (16 + 80 * ((prime_bits) == 1024))

PACED recombine_phase, recombine_step
PACED range_phase, range_step
%assign class_bits 1024
%rep 3
PACED blind_phase_%[class_bits], blind_step, BITS_OF_E, pace_over_e(class_bits)
PACED check_phase_%[class_bits], check_step, BITS_OF_E, pace_over_e(class_bits)
  %assign class_bits class_bits + 512
%endrep
%undef class_bits

; BLIND_PHASE: the line of a table of phases that comes before a prime's exponentiation.
%macro BLIND_PHASE 2
%assign %%prime_bits    %1
%define %%prime         %2              ; PRIME_P or PRIME_Q
        PHASE_OVER_E "blind", blind_phase_%[%%prime_bits], %%prime, pace_over_e(%%prime_bits)
%endmacro

; CLOSING_PHASES: the lines that come after both exponentiations.
%macro CLOSING_PHASES 1
%assign %%prime_bits    %1
        PHASE   "recombine", recombine_phase, PRIME_BOTH
        PHASE   "range", range_phase, PRIME_BOTH
        PHASE_OVER_E "check", check_phase_%[%%prime_bits], PRIME_P, pace_over_e(%%prime_bits)
        PHASE_OVER_E "check", check_phase_%[%%prime_bits], PRIME_Q, pace_over_e(%%prime_bits)
%endmacro
