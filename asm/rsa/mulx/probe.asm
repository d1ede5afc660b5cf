; SPDX-License-Identifier: MIT OR GPL-2.0-only
; rr_mulx_probe, which asm/rsa/probe.h describes. Not part of the product.

%include "rsa/step.inc"
%include "rsa/mulx/arithmetic.inc"
%include "rsa/mulx/table.inc"

PROBE_SQUARE            equ 1

%define routine         qword [rsp + 8]
%define count           dword [rsp]

ENTRY_POINT rr_mulx_probe
        SAVE_CALLER_REGISTERS
        mov     work, rdi
        REMEMBER rr_work.prime_bytes, esi
        REMEMBER rr_work.step, dword 0
        mov     edx, edx
        FOR_EACH push, rdx, rcx
        vzeroall                        ; any operation key will do
        call    begin_sealing
        lea     rdi, [work + slot.wide]
        lea     rdx, [work + rr_work.input]
        call    fill_from_public
        call    fill_from_public
        lea     rdi, [work + slot.prime]
        lea     rdx, [work + rr_work.output]
        call    fill_from_public
        SET_MODULUS slot.prime
        LOAD    slot.wide

.again:
        cmp     routine, PROBE_SQUARE
        je      .square
        ja      .look_up
        lea     rsi, [work + slot.wide]
        add     rsi, [work + var.span]
        call    multiply_accumulator
        jmp     .counted
.square:
        call    square_accumulator
        jmp     .counted
.look_up:
        mov     ecx, count
        and     ecx, TABLE_ENTRIES - 1
        IF_STREAMED .look_up_streamed
        call    look_up_resident
        jmp     .counted
.look_up_streamed:
        call    look_up_streamed
.counted:
        dec     count
        jnz     .again

        STORE   slot.first
        lea     rsi, [work + slot.first]
        xor     edx, edx
.next_strip:
        UNSEAL  [rsi]
        vmovdqu [work + rr_work.output + rdx], ymm0
        vmovdqu [work + rr_work.output + rdx + 32], ymm1
        add     rsi, sealed_size
        add     edx, STRIP_BYTES
        cmp     edx, [work + rr_work.prime_bytes]
        jb      .next_strip

        vzeroall
        WIPE_MM
        FOR_EACH pop, rcx, rdx
        RESTORE_CALLER_REGISTERS
        RETURN
END_ROUTINE
