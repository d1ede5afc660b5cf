; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Subtraction of slots, and the full reduction of the accumulator.

%define carry_mask      rbp             ; CF between strips: all ones or zero

; COMBINE_SLOTS: result = a, plus or minus (b & mask)
;
; Register        Name         Entry                       Exit
; rdi, rsi, rdx   -            the slots of result, a, b   just past them
; rcx             mask         all ones or zero, secret    unchanged
; rbp             carry_mask   -                           the last carry, secret
; ymm0-8, mm0     -            -                           dirty
; rax, r8-r15     -            -                           dirty
%macro COMBINE_SLOTS 1
%define %%combine       %1              ; in     adc or sbb
%define %%end           mm0
        xor     ebp, ebp
        RECALL  rax, var.span
        add     rax, rdi
        movq    %%end, rax
%%next_strip:
        UNSEAL  [rsi]
        LOAD_SUM 0
        UNSEAL  [rdx]
        SPREAD_MASK rcx
        MASK_STRIP 0, 0
        add     carry_mask, carry_mask
        COMBINE_SUM %%combine, 0
        sbb     carry_mask, carry_mask
        SAVE_SUM OUTGOING
        SEAL    OUTGOING
        add     rsi, sealed_size
        add     rdx, sealed_size
        movq    rax, %%end
        cmp     rdi, rax
        jb      %%next_strip
%endmacro

; subtract_modular: difference = a - b, plus m if that is negative
;
; Register           Entry                                      Exit
; rdi                the difference's slot; may be a's or b's   just past it
; rsi, rdx           a's and b's slots                          public
; ymm0-8, mm0        -                                          dirty
; other GPRs         -                                          dirty, but `work`
ROUTINE subtract_modular
        mov     rcx, -1
        COMBINE_SLOTS sbb
        RECALL  rax, var.span
        sub     rdi, rax
        mov     rsi, rdi
        RECALL  rdx, var.modulus
        mov     rcx, carry_mask
        COMBINE_SLOTS adc
        RETURN
END_ROUTINE

; SUBTRACT: subtract_modular on named slots.
%macro SUBTRACT 3
%define %%difference    %1              ; out    offsets from `work`
%define %%a             %2              ; in
%define %%b             %3              ; in
        lea     rdi, [work + %%difference]
        lea     rsi, [work + %%a]
        lea     rdx, [work + %%b]
        call    subtract_modular
%endmacro

; RESIDENT_DIFFERENCE: difference = a - b, through CF. Uses MIDDLE, `lane`, `low` and the sum.
%macro RESIDENT_DIFFERENCE 3
%assign %%difference    %1              ; out    strip
%assign %%a             %2              ; in     strip
%assign %%b             %3              ; in     strip
        MOVE_STRIP %%difference, %%a
        MOVE_STRIP MIDDLE, %%b
        LOAD_SUM %%difference
        COMBINE_SUM sbb, MIDDLE
        SAVE_SUM %%difference
%endmacro

; KEEP_IF_MASK: kept = lane_ymm ? kept : other
%macro KEEP_IF_MASK 2
        NAME_STRIP kept, %1             ; inout  strip
        NAME_STRIP other, %2            ; in     strip
        vblendvps kept0, other0, kept0, lane_ymm
        vblendvps kept1, other1, kept1, lane_ymm
%endmacro

; store_reduced: a slot = accumulator mod m
;
; Requires   accumulator < 2m; it is destroyed
;
; Register     Entry      Exit
; rdi          the slot   just past it
; all others   -          dirty
ROUTINE store_reduced
        IF_STREAMED .streamed
        xor     eax, eax
        RESIDENT_DIFFERENCE B_LOW, A_LOW, M_LOW
        RESIDENT_DIFFERENCE B_HIGH, A_HIGH, M_HIGH
        sbb     low, low
        SPREAD_MASK low
        KEEP_IF_MASK A_LOW, B_LOW
        KEEP_IF_MASK A_HIGH, B_HIGH
        jmp     store_accumulator
.streamed:
        lea     rsi, [work + slot.accumulator]
        RECALL  rdx, var.modulus
        jmp     subtract_modular
END_ROUTINE

%macro STORE_REDUCED 1                  ; slot
        CALL_ON_SLOT store_reduced, rdi, %1
%endmacro
