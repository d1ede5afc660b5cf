; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Which step does what. Each may dirty any register, and returns its outcome in eax.

%include "ec/ed25519/sha512.inc"
%include "ec/ed25519/slots.inc"
%include "ec/ed25519/message.inc"
%include "ec/ed25519/sign.inc"
%include "ec/ed25519/generate.inc"

; sign_at_once: for a short message, does all the other steps' work in the first
;
; The way into and out of a step can cost more than hashing such a message.
ROUTINE sign_at_once
        RECALL  rcx, message_size
        cmp     rcx, ED25519_AT_ONCE_BYTES
        ja      .step_by_step
        DERIVE_KEYS_AGAIN
        call    nonce_step
        DERIVE_KEYS_AGAIN
        call    point_step
        DERIVE_KEYS_AGAIN
        call    challenge_step
        DERIVE_KEYS_AGAIN
        jmp     response_step
.step_by_step:
        mov     eax, RR_MORE
        RETURN
END_ROUTINE

; RUN_PHASE: jumps to the step whose number less one is in eax. Uses rcx.
%macro RUN_PHASE 0
        RECALL  ecx, rr_work.job
        cmp     ecx, RR_EC_GENERATE
        je      .generate

        COUNT_PASS_STEPS rcx
        sub     eax, ecx
        jb      nonce_step
        je      point_step
        cmp     eax, ecx
        jbe     challenge_step
        jmp     response_step

.generate:
        cmp     eax, 1
        jb      new_scalar_step
        je      point_step
        cmp     eax, 2
        je      both_halves_step
        jmp     new_tag_step
%endmacro
