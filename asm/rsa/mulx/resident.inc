; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Montgomery multiplication and squaring for 1024-bit primes, wholly in registers.
;
; Both are CIOS on strips: two rounds, each of which adds a partial product three strips long and
; reduces it by one. Between the two halves of a round, those strips are IN_MM, MIDDLE and TOP.

%assign A_LOW           7
%assign A_HIGH          9
%assign M_LOW           11
%assign M_HIGH          13
%assign B_LOW           0
%assign B_HIGH          2
%assign MIDDLE          5
%assign TOP             B_LOW           ; which the first round has finished with by then

; REDUCE_RESIDENT: reduces a round's three strips by one
;
; Strip    Entry         Exit
; IN_MM    the lowest    the lower of the two that remain
; MIDDLE   the middle    dirty
; sum      the highest   the upper, with TOP still to be added
; TOP      -             the highest, as it came
%macro REDUCE_RESIDENT 0
        SAVE_SUM TOP
        LOAD_SUM IN_MM
        USE_MULTIPLICAND M_LOW
        QUOTIENT_PASS
        USE_MULTIPLICAND M_HIGH
        PRODUCT_PASS IN_MM, MIDDLE, IN_MM, consume
%endmacro

; END_FIRST_ROUND: takes what REDUCE_RESIDENT does; leaves the sum in IN_MM, TOP and the carry note.
%macro END_FIRST_ROUND 0
        REDUCE_RESIDENT
        xor     eax, eax
        COMBINE_SUM adc, TOP
        SAVE_CARRY
        SAVE_SUM TOP
%endmacro

; SUBTRACT_LOW_LIMB: limb i of A_LOW = that of IN_MM, less that of B_LOW, through CF.
%macro SUBTRACT_LOW_LIMB 1
%assign %%i             %1
        READ_LIMB retired, IN_MM, %%i, consume
        READ_LIMB low, B_LOW, %%i, consume
        sbb     retired, low
        WRITE_LIMB A_LOW, %%i, retired
%endmacro

; END_SECOND_ROUND: a = the sum, less m if it overflowed. The subtraction always runs.
%macro END_SECOND_ROUND 0
        REDUCE_RESIDENT
        RESTORE_CARRY
        COMBINE_SUM adc, TOP
        sbb     low, low
        SPREAD_MASK low
        MASK_STRIP B_LOW, M_LOW
        MASK_STRIP B_HIGH, M_HIGH
        xor     eax, eax
        FOR_LIMBS SUBTRACT_LOW_LIMB
        COMBINE_SUM sbb, B_HIGH
        SAVE_SUM A_HIGH
%endmacro

; multiply_resident: a = a * b / 2^1024 mod m
;
; Requires  m odd
; Ensures   a < 2^1024; a < 2m if either operand was below m
; Memory    the return address and `work`
;
; Register         Name   Entry   Exit
; ymm7-10          a      secret  result, secret
; ymm0-3           b      secret  dirty
; ymm11-14         m      secret  unchanged
; notes            m_inv  secret  unchanged; the other notes are dirty
; ymm4-6, mm0-7    -      -       dirty
; GPRs but `work`  -      -       dirty
ROUTINE multiply_resident
        PUSH_WORK
        CLEAR_SUM
        USE_MULTIPLICAND B_LOW
        PRODUCT_PASS IN_MM, NOTHING, A_LOW, keep
        PRODUCT_PASS MIDDLE, NOTHING, A_HIGH, keep
        END_FIRST_ROUND

        LOAD_SUM IN_MM
        USE_MULTIPLICAND B_HIGH
        PRODUCT_PASS IN_MM, NOTHING, A_LOW, consume
        PRODUCT_PASS MIDDLE, TOP, A_HIGH, consume
        END_SECOND_ROUND
        POP_WORK rax
        RETURN
END_ROUTINE

; square_resident: a = a * a / 2^1024 mod m
;
; 136 limb products in place of 256.
;
; Register   Name   Entry    Exit
; ymm7-10    a      secret   result, secret
; ymm0-3     -      -        dirty
; Otherwise as multiply_resident.
ROUTINE square_resident
        PUSH_WORK
        xor     edx, edx
        DOUBLE_STRIP B_LOW, A_LOW
        USE_MULTIPLICAND B_LOW
        TRIANGLE_PASS IN_MM, NOTHING, A_LOW, consume
        vmovq   xmm%[A_LOW], multiplier   ; the limb below A_HIGH, in the register just consumed
        DOUBLE_STRIP B_HIGH, A_HIGH
        PRODUCT_PASS MIDDLE, NOTHING, A_HIGH, keep
        END_FIRST_ROUND

        vmovq   multiplier, xmm%[A_LOW]
        USE_MULTIPLICAND B_HIGH
        TRIANGLE_PASS MIDDLE, TOP, A_HIGH, consume
        END_SECOND_ROUND
        POP_WORK rax
        RETURN
END_ROUTINE
