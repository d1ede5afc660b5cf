; SPDX-License-Identifier: MIT OR GPL-2.0-only
; What every RSA engine includes first.

%include "common/layout.inc"
%include "rsa/layout.inc"

; What common/step.inc asks of an algorithm.
%define KEY_PUBLIC_BYTES(k)     rr_rsa_key.n + 2 * k
%define KEY_SECRET_BYTES(k)     D_HASH_BYTES + SECRET_END * k
%define INPUT_BYTES(k)          2 * k
%define RESULT_BYTES(k)         2 * k

%macro READ_SIZE_CLASS 0
        movzx   eax, word [rdi + rr_rsa_key.prime_bytes]
        and     eax, -STRIP_BYTES
        mov     ecx, MAX_PRIME_BYTES
        cmp     eax, ecx
        cmova   eax, ecx
%endmacro

%include "common/step.inc"
%include "common/sealed_result.inc"
%include "rsa/key.inc"
%include "rsa/sha256.inc"
%include "rsa/release.inc"
%include "rsa/phases.inc"

; RSA_ENGINE: ends an engine. Defines what STEP_FUNCTION does, and rr_NAME_size_classes.
%macro RSA_ENGINE 2
%define %%name          %1
%define %%wipe          %2              ; as STEP_FUNCTION takes it
        STEP_FUNCTION %1, %2, RUN_PHASE
        global  rr_%1_size_classes:data hidden
rr_%1_size_classes equ size_classes
%endmacro
