; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Subtraction of slots, and the reductions that are made of it.

%define carry_mask      rbp             ; CF between strips: all ones or zero

; COMBINE_SLOTS adc|sbb: the slot at rdi = the slot at rsi, plus or minus (the slot at rdx & rcx).
; Leaves the last carry in carry_mask, and the pointers just past their slots.
%macro COMBINE_SLOTS 1
        xor     ebp, ebp
        mov     rax, [work + var.span]
        add     rax, rdi
        push    rax
%%next_strip:
        UNSEAL  [rsi]
        LOAD_SUM 0
        UNSEAL  [rdx]
        SPREAD_MASK rcx
        MASK_STRIP 0, 0
        add     carry_mask, carry_mask
        COMBINE_SUM %1, 0
        sbb     carry_mask, carry_mask
        SAVE_SUM OUTGOING
        SEAL    OUTGOING
        add     rsi, sealed_size
        add     rdx, sealed_size
        cmp     rdi, [rsp]
        jb      %%next_strip
        pop     rax
%endmacro

; subtract_modular: difference = a - b, plus m if that is negative
;
; Register               Entry
; rdi                    the difference's slot; may be a's or b's
; rsi, rdx               a's and b's slots
; ymm0-8, GPRs but `work` are left dirty.
ROUTINE subtract_modular
        mov     rcx, -1
        COMBINE_SLOTS sbb
        sub     rdi, [work + var.span]
        mov     rsi, rdi
        mov     rdx, [work + var.modulus]
        mov     rcx, carry_mask
        COMBINE_SLOTS adc
        RETURN
END_ROUTINE

; SUBTRACT difference, a, b: subtract_modular on named slots.
%macro SUBTRACT 3
        lea     rdi, [work + %1]
        lea     rsi, [work + %2]
        lea     rdx, [work + %3]
        call    subtract_modular
%endmacro

; store_reduced: the slot at rdi = accumulator mod m
;
; Requires   accumulator < 2m; it is destroyed
ROUTINE store_reduced
        call    store_accumulator
        sub     rdi, [work + var.span]
        mov     rsi, rdi
        mov     rdx, [work + var.modulus]
        jmp     subtract_modular
END_ROUTINE

%macro STORE_REDUCED 1
        lea     rdi, [work + %1]
        call    store_reduced
%endmacro

; reduce_wide: slot.first = slot.wide * R mod m, which is its Montgomery form, fully reduced
;
; Requires   m in slot.prime, and R^2 mod m in slot.r_squared
; Destroys the accumulator and slot.second.
ROUTINE reduce_wide
        lea     rsi, [work + slot.wide]
        add     rsi, [work + var.span]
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
