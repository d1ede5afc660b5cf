; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Subtraction of slots, and the reductions that are made of it.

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

; store_reduced: a slot = accumulator mod m
;
; Requires   accumulator < 2m; it is destroyed
;
; Register     Entry      Exit
; rdi          the slot   just past it
; all others   -          dirty
ROUTINE store_reduced
        call    store_accumulator
        RECALL  rax, var.span
        sub     rdi, rax
        mov     rsi, rdi
        RECALL  rdx, var.modulus
        jmp     subtract_modular
END_ROUTINE

%macro STORE_REDUCED 1                  ; slot
        CALL_ON_SLOT store_reduced, rdi, %1
%endmacro

; reduce_wide: slot.first = slot.wide * R mod m, which is its Montgomery form, fully reduced
;
; Requires   m in slot.prime, and R^2 mod m in slot.r_squared
; Destroys   the accumulator and slot.second, and leaves all other registers dirty
ROUTINE reduce_wide
        RECALL  rsi, var.span
        lea     rsi, [work + slot.wide + rsi]
        call    load_accumulator
        MULTIPLY slot.r_squared
        MULTIPLY slot.r_squared
        STORE   slot.second
        SUBTRACT slot.second, slot.prime, slot.second   ; minus the upper half, from 0 to m

        LOAD    slot.wide
        MULTIPLY slot.r_squared
        STORE_REDUCED slot.first
        SUBTRACT slot.first, slot.first, slot.second
        RETURN
END_ROUTINE
