; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Montgomery arithmetic on one accumulator, the same for every size class. With R = 2^(class's bits),
; a product is a * b / R mod m. It is below R, and below 2m if either operand was below m.
;
; At 1024 bits the accumulator and the modulus are resident in ymm7-14. Above that they are slots,
; and at 1536 bits the modulus's lowest strip is resident too. Anything else that seals a slot
; destroys a resident accumulator, but leaves the modulus.
;
; In the contracts from here on, "all others" are all but `work`, the operation key and the modulus.

RESIDENT_PRIME_BYTES    equ 128

; IF_STREAMED: jumps unless the size class is resident. Uses rax.
%macro IF_STREAMED 1
%define %%target        %1              ; in     a label
        RECALL  eax, rr_work.prime_bytes
        cmp     eax, RESIDENT_PRIME_BYTES
        jne     %%target
%endmacro

; set_modulus: chooses m, which must be odd, and whose slot must stay unchanged
;
; Register        Name            Entry      Exit
; rsi             -               m's slot   unchanged
; ymm11-14        M_LOW, M_HIGH   -          what is resident of m; ymm14 was file_key
; notes           m_inv           -          -1/m mod 2^64, secret
; ymm0-6          -               -          dirty
; rax, rcx, rdx   -               -          dirty
ROUTINE set_modulus
        REMEMBER var.modulus, rsi
        UNSEAL  [rsi]
        vmovq   rcx, xmm0
        mov     rdx, rcx                ; its own inverse mod 8; Newton's step doubles the good bits
%rep 5
        mov     rax, rcx
        imul    rax, rdx
        neg     rax
        add     rax, 2
        imul    rdx, rax
%endrep
        neg     rdx
        vmovq   lane, rdx
        vpblendd operation_key, operation_key, lane_ymm, 1111b
%ifdef RR_PLANT_SPILL                   ; the control for memory scans
        vmovdqa [work + slot.planted_spill], ymm0
        vmovdqa [work + slot.planted_spill + 32], ymm1
%endif
        MOVE_STRIP M_LOW, 0
        IF_STREAMED .done
        UNSEAL  [rsi + sealed_size]
        MOVE_STRIP M_HIGH, 0
.done:
        RETURN
END_ROUTINE

; load_accumulator: accumulator = a slot
;
; Register             Entry      Exit
; rsi                  the slot   unchanged
; ymm7-10              -          the accumulator, if resident; otherwise dirty
; ymm0-6               -          dirty
; rax, rcx, rdx, rdi   -          public
ROUTINE load_accumulator
        IF_STREAMED .streamed
        UNSEAL  [rsi]
        MOVE_STRIP A_LOW, 0
        UNSEAL  [rsi + sealed_size]
        MOVE_STRIP A_HIGH, 0
        RETURN
.streamed:
        mov     rdx, rsi
        lea     rdi, [work + slot.accumulator]
        jmp     fill_from_slot
END_ROUTINE

; store_accumulator: a slot = accumulator, which is unchanged
;
; Register        Entry                          Exit
; rdi             the slot                       just past it
; ymm7-10         the accumulator, if resident   unchanged if so; otherwise dirty
; ymm0-6          -                              dirty
; rax, rcx, rdx   -                              public
ROUTINE store_accumulator
        IF_STREAMED .streamed
        SEAL    A_LOW
        SEAL    A_HIGH
        RETURN
.streamed:
        lea     rdx, [work + slot.accumulator]
        jmp     fill_from_slot
END_ROUTINE

; square_accumulator: accumulator = the product of it and itself
;
; Register     Entry                          Exit
; ymm7-10      the accumulator, if resident   the same
; all others   -                              dirty
ROUTINE square_accumulator
        xor     esi, esi
        IF_STREAMED multiply_streamed
        jmp     square_resident
END_ROUTINE

; multiply_accumulator: accumulator = the product of it and a slot
;
; Register     Entry                          Exit
; rsi          the slot                       dirty
; ymm7-10      the accumulator, if resident   the same
; all others   -                              dirty
ROUTINE multiply_accumulator
        IF_STREAMED multiply_streamed
        UNSEAL  [rsi + sealed_size]
        LOAD_SUM 0                      ; the next keystream needs every free vector register
        UNSEAL  [rsi]
        SAVE_SUM B_HIGH
        jmp     multiply_resident
END_ROUTINE

; multiply_by_chosen: multiply_accumulator, by the slot at var.factor
ROUTINE multiply_by_chosen
        RECALL  rsi, var.factor
        jmp     multiply_accumulator
END_ROUTINE

; CALL_ON_SLOT: calls one of the routines above on a named slot, as the next four macros do.
%macro CALL_ON_SLOT 3
%define %%routine       %1
%define %%address       %2              ; out    the GPR in which the routine takes it
%define %%slot          %3              ; in     its offset from `work`
        lea     %%address, [work + %%slot]
        call    %%routine
%endmacro

%macro SET_MODULUS 1                    ; slot
        CALL_ON_SLOT set_modulus, rsi, %1
%endmacro

%macro LOAD 1                           ; slot
        CALL_ON_SLOT load_accumulator, rsi, %1
%endmacro

%macro STORE 1                          ; slot
        CALL_ON_SLOT store_accumulator, rdi, %1
%endmacro

%macro MULTIPLY 1                       ; slot
        CALL_ON_SLOT multiply_accumulator, rsi, %1
%endmacro
