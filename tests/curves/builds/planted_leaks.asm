; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The P-256 engine, with a leak of the nonce just before it signs. rr_work.message_blocks says which.

%define TABLE_FILE      "ec/p256_mulx.table"

%include "ec/ecdsa/p256.inc"
%include "ec/mulx/weierstrass.inc"
%include "ec/ecdsa/nonce.inc"
%define sign_at_once sign_after_leak
%include "ec/ecdsa/schedule.inc"
%undef sign_at_once

%assign leak_number 0
%macro LEAK 1+
%assign leak_number leak_number + 1
        cmp     dword [work + rr_work.message_blocks], leak_number
        jne     %%other
        %1
%%other:
%endmacro

%macro SKIP_IF_EVEN 0
        test    acc0, 1
        jz      %%even
        nop
%%even:
%endmacro

%macro LOOK_UP_DIRECTLY 0
        and     acc0, 31 * 2 * LINE_BYTES
        lea     rcx, [base_table]
        vmovdqu ymm2, [rcx + acc0]
%endmacro

%macro PUBLISH_K 1
        KEEP    element1
        PUBLISH [work + %1], XMM(element1)
%endmacro

%macro PUBLISH_KEYSTREAM_AS_TAG 0
        vmovdqa xmm0, [blinding_counter]
        call    keystream
        PUBLISH [work + rr_work.slots + rr_ed25519_slot.tag], xmm0
%endmacro

%macro LEAVE_DIGITS 0
        BEGIN_DIGITS
        mov     qword [work + rr_work.frame], 0
%endmacro

ROUTINE sign_at_once
        DERIVE_KEYS_AGAIN
        call    derive_k
        LEAK    mov [work + rr_work.slots], acc3
        LEAK    SKIP_IF_EVEN
        LEAK    LOOK_UP_DIRECTLY
        LEAK    PUBLISH_K rr_work.output
        LEAK    PUBLISH_K rr_work.slots + rr_ed25519_slot.tag
        LEAK    PUBLISH_KEYSTREAM_AS_TAG
        LEAK    LEAVE_DIGITS
        jmp     sign_after_leak
END_ROUTINE

CURVE_ENGINE p256_planted, WIPE_MM
