; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The body of rr_fma_xmm_probe and rr_fma_vaes_probe, which asm/rsa/probe.h describes. Not part of the product.

%include "rsa/step.inc"
%include "rsa/mulx/arithmetic.inc"
%include "rsa/fma/arithmetic.inc"

PROBE_SQUARE            equ 1

%define routine         qword [rsp + 16]
%define count           dword [rsp + 8]

%assign PRIME_BITS 1024
%rep 3
  %include "rsa/fma/shape.inc"

ROUTINE SIZED(probe)
        BEGIN_ARITHMETIC
        call    SIZED(import_modulus)
        IMPORT_NUMBER fma_slot.power, slot.first
        IMPORT_NUMBER fma_slot.factor, slot.second
        lea     rsi, [work + fma_slot.power]
        call    SIZED(load)
.again:
        cmp     routine, PROBE_SQUARE
        je      .square
        ja      .look_up
        call    SIZED(multiply_by_factor)
        jmp     .counted
.square:
        call    SIZED(square)
        jmp     .counted
.look_up:
        pxor    index_mm, index_mm
        call    SIZED(multiply_by_entry)
.counted:
        dec     count
        jnz     .again
        lea     rdi, [work + slot.first]
        jmp     SIZED(export_accumulator)
END_ROUTINE
  %assign PRIME_BITS PRIME_BITS + 512
%endrep

; FILL slot: from the public number at rdx, which advances.
%macro FILL 1
        lea     rdi, [work + %1]
        call    fill_from_public
%endmacro

ENTRY_POINT PROBE_NAME
        SAVE_CALLER_REGISTERS
        PUSH_AND_STEADY_MXCSR
        mov     work, rdi
        REMEMBER rr_work.prime_bytes, esi
        REMEMBER rr_work.step, dword 0
        mov     edx, edx
        FOR_EACH push, rdx, rcx
        vzeroall                        ; any operation key will do
        call    begin_sealing
        lea     rdx, [work + rr_work.input]
        FILL    slot.first
        FILL    slot.second
        lea     rdx, [work + rr_work.output]
        FILL    slot.prime
        SET_MODULUS slot.prime
        call    probe_size_class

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
        POP_MXCSR
        RESTORE_CALLER_REGISTERS
        RETURN
END_ROUTINE

ROUTINE probe_size_class
        cmp     dword [work + rr_work.prime_bytes], 1536 / 8
        jb      probe_1024
        je      probe_1536
        jmp     probe_2048
END_ROUTINE
