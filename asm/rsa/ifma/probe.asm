; SPDX-License-Identifier: MIT OR GPL-2.0-only
; rr_ifma_probe, which asm/rsa/probe.h describes. Not part of the product.

PROBE_SQUARE            equ 1

%define routine         r9d
%define count           r10d

%macro AFTER_SHAPE 0
ROUTINE LOCAL(probe)
        SET_LANE_MASKS
        mov     edx, rr_work.output - rr_work.input
        call    LOCAL(fetch_input)
        call    LOCAL(set_up_modulus)
        xor     edx, edx
        call    LOCAL(fetch_input)
        EACH_REGISTER vmovdqa64 A_r, B_r
        mov     edx, PRIME_BYTES
        call    LOCAL(fetch_input)

        mov     ecx, count
        cmp     routine, PROBE_SQUARE
        ja      .look_up
        jb      .multiply
        call    LOCAL(square)
        jmp     .store
.multiply:
        call    LOCAL(multiply)
        dec     ecx
        jnz     .multiply
        jmp     .store
.look_up:
        xor     this_step, this_step
        EACH_REGISTER vmovdqa64 A_r, B_r
        xor     edx, edx
        call    LOCAL(seal_entry)
        call    LOCAL(fetch_input)
        EACH_REGISTER vmovdqa64 A_r, B_r
        call    ifma_spread_keys
.next_look_up:
        CLEAR   T0
        call    LOCAL(multiply_by_entry)
        call    LOCAL(settle)
        dec     count
        jnz     .next_look_up

.store:
        call    LOCAL(reduce_fully)
        POWER_OF_TWO B, 0
        EACH_REGISTER CLEAR SUM_r
        call    LOCAL(multiply_to_bytes)
  %assign strip 0
  %rep PRIME_STRIPS
        vmovdqa64 [work + rr_work.output + STRIP_BYTES * strip], RESULT%[strip]
    %assign strip strip + 1
  %endrep
        RETURN
END_ROUTINE
%endmacro

%include "rsa/ifma/size_classes.inc"

ENTRY_POINT rr_ifma_probe
        push    work
        mov     work, rdi
        mov     routine, edx
        mov     count, ecx
        xor     eax, eax
.next_twin:                                             ; fetch_input checks both against theirs
        vmovdqu ymm0, [work + rr_work.input + rax]
        vmovdqu [work + rr_work.input + rax + TWIN], ymm0
        add     eax, 32
        cmp     eax, rr_work.message - rr_work.input
        jb      .next_twin
        call    probe_size_class
        vzeroall
        pop     work
        RETURN
END_ROUTINE

ROUTINE probe_size_class
        cmp     esi, 1536 / 8
        jb      ifma_1024_probe
        je      ifma_1536_probe
        jmp     ifma_2048_probe
END_ROUTINE
