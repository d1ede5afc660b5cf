; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Multiplies a number that a caller may have chosen, the input or the result, by a blinding factor.
; The product comes as two shares, each of them random: it is the first less the second.

%define factor_slot     r8d
%define factor_step     r9d             ; the step that wrote it
%define share_slot      r10d

; draw_mask: k random bits, which are the same for the same share_slot in a step
;
; Register     Entry   Exit
; SUM          -       the mask, trimmed
; rcx, rdx     -       dirty
ROUTINE LOCAL(draw_mask)
        mov     edx, SLOT_BLINDING
        add     edx, share_slot
        mov     ecx, this_step
        call    LOCAL(keystream)
        EACH_REGISTER vpandq SUM_r, SUM_r, [LOCAL(limb_plan) + cutting_size * r + cutting.masks]
        RETURN
END_ROUTINE

; multiply_wide: shares of x * factor / R^2 mod M
;
; The first share has the mask added to each half of x, and the second is of the mask alone.
;
; Requires   M set up; factor < 3M
; Ensures    both shares are below 3M
;
; Register                   Entry                     Exit
; A, B                       x, from FETCH_HALVES      A is the second share; B dirty
; factor_slot, factor_step   where the factor is       unchanged
; share_slot                 where to seal the first   unchanged
; rcx, rdx                   -                         dirty
ROUTINE LOCAL(multiply_wide)
        call    LOCAL(draw_mask)
        EACH_REGISTER vpaddq B_r, B_r, SUM_r
        EACH_REGISTER vpaddq SUM_r, SUM_r, A_r
        call    LOCAL(normalise)
        EACH_REGISTER vmovdqa64 SUM_r, B_r
        POWER_OF_TWO B, PRIME_BITS
        call    LOCAL(multiply_add)
        mov     edx, factor_slot
        mov     ecx, factor_step
        call    LOCAL(unseal)
        call    LOCAL(multiply)
        mov     edx, share_slot
        call    LOCAL(seal)

        vpbroadcastq T0, [ifma_limb_mask]
        EACH_REGISTER vpandq SUM_r, B_r, T0
        POWER_OF_TWO A, PRIME_BITS
        call    LOCAL(multiply_add)                     ; factor * (1 + 2^k) / R
        call    LOCAL(draw_mask)
        EACH_REGISTER vmovdqa64 B_r, SUM_r
        jmp     LOCAL(multiply)
END_ROUTINE

; subtract_shares: A = what multiply_wide's shares stand for, trimmed and below 6M
;
; Register      Entry                Exit
; A             the second share     the difference
; share_slot    where the first is   unchanged
; B, rcx, rdx   -                    dirty
ROUTINE LOCAL(subtract_shares)
        mov     edx, share_slot
        mov     ecx, this_step
        call    LOCAL(unseal)
        vpbroadcastq T0, [ifma_limb_mask]
        EACH_REGISTER vpandq SUM_r, B_r, T0
        EACH_REGISTER vpternlogq A_r, T0, T0, ~TERN_X & TERN_Y          ; B - A = B + ~A + 1
        EACH_REGISTER vpaddq SUM_r, SUM_r, A_r
%rep 3
        EACH_REGISTER vpaddq SUM_r, SUM_r, M_r
%endrep
        vpbroadcastq T0, [ifma_one]
        vpaddq  SUM0{LOWEST_LANE}, SUM0, T0
        jmp     LOCAL(normalise)
END_ROUTINE
