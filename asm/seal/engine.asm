; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Seals a key of any type, in one step. The key comes with its secrets in the clear, and leaves in
; rr_work.key. Needs AVX2, AES-NI and PCLMULQDQ. No secret of the master key's enters a GPR.

%include "common/layout.inc"
%include "seal/layout.inc"

%define PUBLIC_LENGTH   rr_work.input + rr_seal_input.public_bytes
%define SECRET_LENGTH   rr_work.input + rr_seal_input.secret_bytes

; Core gives both lengths, so the size class is their sum, which is all that copy_key needs.
%macro READ_SIZE_CLASS 0
        RECALL  eax, PUBLIC_LENGTH
        RECALL  ecx, SECRET_LENGTH
        add     eax, ecx
%endmacro

%define KEY_PUBLIC_BYTES(k) k
%define KEY_SECRET_BYTES(k) abs 0
%define INPUT_BYTES(k)  k               ; unused: this job has no nonce
%define GENERATING_JOB  JOB_SEAL

%include "common/step.inc"

CONSTANTS
salt_bytes:             dq -1, -1 >> 8

; choose_salt: ends step 0, in place of the tag's check, and goes on to seal the key
;
; GCM's IV is zero, so a salt that served twice would reveal a keystream. The salt is a CBC-MAC of
; the whole key, whose header fixes its length, under a key from the master key and the seed. So
; nobody can choose it, and a generator that repeats gives the same salt only to the same key.
;
; Register             Entry   Exit
; eax                  -       RR_DONE, or RR_NO_KEY
; ymm0-7, ymm14-15     -       dirty
; rcx, rdx, rsi        -       public
ROUTINE choose_salt
        RECALL_VECTOR xmm1, rr_work.seed, xmm2
        NAME_PURPOSE xmm1, xmm1, PURPOSE_SALT_KEY
        call    derive_keys_from
        cmp     eax, RR_MORE
        jne     .done

        RECALL  edx, rr_work.size_class
        xor     esi, esi
        vpxor   xmm0, xmm0, xmm0
.next_block:
        RECALL_VECTOR xmm1, rr_work.key + rsi, xmm2
        vpxor   xmm0, xmm0, xmm1
        call    keystream
        add     esi, BLOCK_BYTES
        cmp     esi, edx
        jb      .next_block
        vpand   xmm0, xmm0, [salt_bytes]
        PUBLISH [work + rr_work.key + rr_key.salt], xmm0
        PUBLISH [work + rr_work.key + rr_key.salt + TWIN], xmm0

        call    derive_keys
        cmp     eax, RR_MORE
        je      encrypt_and_tag
.done:
        RETURN
END_ROUTINE

; encrypt_and_tag: AES-GCM over rr_work.key, in place; a restart copies the key again
;
; Register             Entry    Exit
; file_key             secret   unchanged
; eax                  -        RR_DONE
; ymm0-7               -        dirty
; rcx, rdx, rsi        -        public
ROUTINE encrypt_and_tag
        RECALL  esi, PUBLIC_LENGTH
        RECALL  edx, rr_work.size_class
        mov     eax, GCM_FIRST_DATA_COUNTER
.next_block:
        call    file_keystream
        RECALL_VECTOR xmm1, rr_work.key + rsi, xmm2
        vpxor   xmm0, xmm0, xmm1
        REMEMBER_VECTOR rr_work.key + rsi, xmm0
        inc     eax
        add     esi, BLOCK_BYTES
        cmp     esi, edx
        jb      .next_block

        call    begin_gcm
        mov     esi, rr_work.key
        RECALL  edx, PUBLIC_LENGTH
        RECALL  ecx, SECRET_LENGTH
        call    gcm_tag
        PUBLISH [work + rsi], xmm2
        PUBLISH [work + rsi + TWIN], xmm2
        mov     eax, RR_DONE
        RETURN
END_ROUTINE

%macro WIPE_NOTHING_MORE 0
%endmacro

%macro REFUSE_LATER_STEPS 0
        jmp     step_failed
%endmacro

STEP_FUNCTION seal, WIPE_NOTHING_MORE, REFUSE_LATER_STEPS
