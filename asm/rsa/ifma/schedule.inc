; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Which step does what.

; ENTER_PHASE: defines a phase's routine, which sets what every step relies on and goes on to its work
;
; Register                       Entry                        At the step's routine
; eax                            which of the phase's steps   unchanged
; ecx                            the prime                    dirty
; KEYS                           operation_key                with file_key above it
; prime, this_step, table_step   -                            set
; k1-k3                          -                            the lane masks
%macro ENTER_PHASE 1
%define %%phase         %1
ROUTINE LOCAL(%[%%phase]_phase)
        mov     prime, ecx
        RECALL  this_step, rr_work.step
        imul    table_step, prime, STEPS_PER_PRIME
        inc     table_step
        vinserti64x4 KEYS, KEYS, file_key, 1
        mov     ecx, eax
        SET_LANE_MASKS
        mov     eax, ecx
        jmp     LOCAL(%[%%phase]_step)
END_ROUTINE
%endmacro

ENTER_PHASE prepare
ENTER_PHASE power
ENTER_PHASE recombine
ENTER_PHASE check
%unmacro ENTER_PHASE 1

SIZE_CLASS PRIME_BITS, LIMB_BITS, LIMBS, WAYS
%if WAYS == 2
        PHASE   "table", LOCAL(prepare_phase), PRIME_BOTH
        PHASE   "power", LOCAL(power_phase), PRIME_BOTH, POWER_STEPS
        PHASE   "recombine", LOCAL(recombine_phase), PRIME_BOTH
        PHASE   "check", LOCAL(check_phase), PRIME_BOTH
%else
        PHASE   "table", LOCAL(prepare_phase), PRIME_P
        PHASE   "power", LOCAL(power_phase), PRIME_P, POWER_STEPS
        PHASE   "table", LOCAL(prepare_phase), PRIME_Q
        PHASE   "power", LOCAL(power_phase), PRIME_Q, POWER_STEPS
        PHASE   "recombine", LOCAL(recombine_phase), PRIME_BOTH
        PHASE   "check", LOCAL(check_phase), PRIME_P
        PHASE   "check", LOCAL(check_phase), PRIME_Q
%endif
END_SIZE_CLASS
