; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The steps after the first, which only a new key needs. Each may dirty any register, and
; returns its outcome in eax.

%include "ec/ecdsa/sign.inc"
%include "ec/ecdsa/generate.inc"

; RUN_PHASE: jumps to the step whose number less one is in eax. Uses ecx.
%macro RUN_PHASE 0
        RECALL  ecx, rr_work.job        ; in case a flip made the first step mistake it
        cmp     ecx, RR_EC_GENERATE
        jne     step_failed
        cmp     eax, 1
        jb      public_half_step
        je      secrets_step
        jmp     new_tag_step
%endmacro
