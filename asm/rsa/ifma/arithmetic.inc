; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Arithmetic modulo one prime, or two side by side. Reads constants; stores nothing.

; multiply: A = A * B / R mod M
; multiply_add: A = (SUM + A * B) / R mod M
;
; Requires   M set up; B < R; each limb of SUM below 2^53
; Ensures    A <= (SUM + A * B) / R + 2M; so A < 3M if both factors were
;
; Register   Entry                     Exit
; A          a factor                  the product
; B          the other                 unchanged
; SUM        multiply_add's addend     dirty
ROUTINE LOCAL(multiply)
        EACH_REGISTER CLEAR SUM_r
        jmp     LOCAL(multiply_add)
END_ROUTINE

ROUTINE LOCAL(multiply_add)
        MONTGOMERY MULTIPLY_STAGE, REGS
        SETTLE
        RETURN
END_ROUTINE

; square: A = A * A / R mod M, ecx times over
; square_loose: the same for a loose A
;
; Requires   M set up; A < 3M; ecx > 0
; Ensures    A < 3M, and not loose
;
; Register   Entry               Exit
; A          the number          its power
; ecx        how often, public   0
; B          -                   dirty
ROUTINE LOCAL(square)
        TRIM_A
        jmp     LOCAL(square_loose)
END_ROUTINE

ROUTINE LOCAL(square_loose)
.again:
        MONTGOMERY SQUARE_STAGE
%if !LOOSE
        SETTLE
%endif
        dec     ecx
        jnz     .again
%if LOOSE
        SETTLE
%endif
        RETURN
END_ROUTINE

; normalise: A = SUM with its carries propagated, mod 2^(52 REGS LANES), trimmed
;
; Requires   each limb of SUM is below 2^63
;
; Register   Entry         Exit
; SUM        column sums   dirty
; A          -             the number
ROUTINE LOCAL(normalise)
%assign top_register REGS - 1
        START_COLUMNS REGS
        TAKE    raised_column
        LANES_UP raised_column, SUM%[top_register]
        RIPPLE  0, raised_column
%undef raised_column
        SETTLE
        TRIM_A
        RETURN
END_ROUTINE

; settle: carries between a loose number's lanes
;
; Register   Entry               Exit
; A          the number, loose   the number, trimmed
ROUTINE LOCAL(settle)
        vpbroadcastq T0, [ifma_limb_mask]
        EACH_REGISTER vpandq SUM_r, A_r, T0
%if LOOSE
        vmovdqa64 SUM%[top_register], A%[top_register]
%endif
        jmp     LOCAL(normalise)
END_ROUTINE

; reduce_fully: A = A mod M, trimmed
; reduce_often: the same for a trimmed A below (ecx + 1) M
;
; Requires   A < 3M
;
; Register   Entry        Exit
; A          the number   its residue
; B          -            dirty
; ecx        -            0
ROUTINE LOCAL(reduce_fully)
        TRIM_A
        mov     ecx, 2
        jmp     LOCAL(reduce_often)
END_ROUTINE

ROUTINE LOCAL(reduce_often)
.subtract:
        EACH_REGISTER vmovdqa64 B_r, A_r
        vpbroadcastq T0, [ifma_limb_mask]
        EACH_REGISTER vpxorq SUM_r, M_r, T0             ; A - M = A + ~M + 1
        EACH_REGISTER vpaddq SUM_r, SUM_r, A_r
        vpbroadcastq T0, [ifma_one]
        vpaddq  SUM0{LOWEST_LANE}, SUM0, T0
        call    LOCAL(normalise)
        BROADCAST_LANE T0, A%[top_register], LANES - 1
        vpsrlq  T0, T0, LIMB_BITS - 1
        vptestmq k4, T0, T0                             ; negative
        EACH_REGISTER vmovdqa64 A_r{k4}, B_r
        dec     ecx
        jnz     .subtract
        RETURN
END_ROUTINE

; set_up_modulus: M = B, and N and M_INV to match
;
; Requires   B odd, trimmed and below 2^k
;
; Register      Entry       Exit
; B             the prime   unchanged
; M, N, M_INV   -           set up
; A             -           dirty
ROUTINE LOCAL(set_up_modulus)
        EACH_REGISTER vmovdqa64 M_r, B_r

        ; Newton's iteration, x += x (1 + M x). -M is right to three bits, and each round doubles.
        CLEAR   M_INV
        vpsubq  M_INV, M_INV, M0
%rep 5
        vpbroadcastq T0, [ifma_one]
        vpmadd52luq T0, M0, M_INV
        vpmadd52luq M_INV, M_INV, T0
%endrep

        ; N = 1, divided twice by 2^52 as a textbook round would. The quotients are M_INV's limbs.
        POWER_OF_TWO A, 0
        call    LOCAL(divide_by_radix)
        CLEAR   T0
        vpmadd52luq T0, A0, M_INV
        vpunpcklqdq M_INV, M_INV, T0
        call    LOCAL(divide_by_radix)
        EACH_REGISTER vmovdqa64 N_r, A_r
        RETURN
END_ROUTINE

; divide_by_radix: A = A / 2^52 mod M
;
; Requires   M, and the lowest limb of M_INV, set up; A trimmed
;
; Register   Entry        Exit
; A          the number   the quotient, trimmed
ROUTINE LOCAL(divide_by_radix)
        CLEAR   T1
        vpmadd52luq T1, A0, M_INV
        BROADCAST_LANE T1, T1, 0
        EACH_REGISTER vmovdqa64 SUM_r, A_r
        EACH_REGISTER vpmadd52luq SUM_r, M_r, T1
        CARRY   SUM1, SUM0, T0
        DROP_LIMB SUM
        EACH_REGISTER vpmadd52huq SUM_r, M_r, T1
        jmp     LOCAL(normalise)
END_ROUTINE
