; SPDX-License-Identifier: MIT OR GPL-2.0-only
; k * B on Ed25519's curve, four windows at a time. An entry is (y + x | y - x) and (2 | 2d * x * y).
; The formula is that of mulx/edwards.inc, two multiplications to a pair; here 2^260 is just over 32p.

%include "ec/ifma/pairs.inc"

%assign FIRST_WINDOW_BITS 4
%assign WINDOW_BITS     4
%assign ENTRY_PAIRS     2
%define look_up_pair    pair3
%include "ec/ifma/look_up.inc"

; The sums so far, below 1.4p. Only the second is carried.
%define sum_yx          pair4
%define sum_zt          pair5
%define entry_sums      pair0
%define entry_zt        pair1

; 2 and 2d, times 2^260 mod p
NUMBER  pair_two,               2 * 32 * 19
NUMBER  pair_two_d,             0x10456b4e53f8a4dc, 0xb27240f78310d202, \
                                0x1430eef5f8c52e70, 0x1db17fdbe8fd4011
CONSTANT_PAIR two_and_two_d, pair_two, pair_two_d
NUMBER  zero, 0
CONSTANT_PAIR neutral, one, zero
CONSTANT_PAIR two_p, prime, prime, 2

EVERY_LANE nineteen, 19
EVERY_LANE inverse_of_nineteen, 0xca1af286bca1b         ; mod 2^52
EVERY_LANE top_of_prime, 1 << 255 % LIMB_BITS

; The multiple to add is q = sum0 / 19 mod 2^52. So q * 2^255 is added, and 19q, whose lowest limb is
; that of sum0, is subtracted.
%macro CLEAR_LIMB_OF_PAIR 0
        vpxorq  zmm1, zmm1, zmm1
        vpmadd52luq zmm1, sum0, inverse_of_nineteen
        vpsraq  sum0, sum0, LIMB_BITS
        vpaddq  sum1, sum1, sum0
        vpxorq  sum0, sum0, sum0
        vpmadd52huq sum0, zmm1, nineteen
        vpsubq  sum1, sum1, sum0
        ADD_PRODUCT_52 sum5, sum4, zmm1, top_of_prime
%endmacro

; SUM_AND_DIFFERENCE: result = (a + b | a - b), carried and below 3.4p, from (a | b) below 1.4p.
%macro SUM_AND_DIFFERENCE 2
%define %%result        %1              ; out    not the other
%define %%both          %2
        HALVES  %%result, UPPER, %%both, LOWER, %%both
%assign %%i 0
%rep PAIR_LIMBS
        vpaddq  zmm0, PART(%%result, %%i), PART(two_p, %%i)
        vpaddq  PART(%%result, %%i), PART(%%result, %%i), PART(%%both, %%i)
        vpsubq  PART(%%result, %%i){upper_half}, zmm0, PART(%%both, %%i)
  %assign %%i %%i + 1
%endrep
        CARRY   %%result
%endmacro

; SWAP_IF_NEGATIVE: swaps a pair's halves where the digit is negative.
%macro SWAP_IF_NEGATIVE 1
%assign %%i 0
%rep PAIR_LIMBS
        vshufi64x2 PART(%1, %%i){negative_digits}, PART(%1, %%i), PART(%1, %%i), UPPER | LOWER << 4
  %assign %%i %%i + 1
%endrep
%endmacro

; ADD_ENTRY: adds the entry to the sums. Leaves pair0-2 dirty.
;
; To negate the entry is to swap its first pair, and then F and G.
%macro ADD_ENTRY 1
%define %%apply_signs   %1              ; a macro that takes a pair
%define %%h_and_e       entry_sums
%define %%g_and_f       entry_zt
        %%apply_signs entry_sums
        SUM_AND_DIFFERENCE pair2, sum_yx
        PAIR_PRODUCT sum_yx, pair2, entry_sums          ; (B | A)
        PAIR_PRODUCT pair2, sum_zt, entry_zt            ; (D | C)
        SUM_AND_DIFFERENCE %%h_and_e, sum_yx
        SUM_AND_DIFFERENCE %%g_and_f, pair2
        %%apply_signs %%g_and_f

        PAIR_PRODUCT sum_yx, %%h_and_e, %%g_and_f
        HALVES  pair2, LOWER, %%g_and_f, UPPER, %%h_and_e
        HALVES  pair1, UPPER, %%g_and_f, LOWER, %%h_and_e
        PAIR_TIMES sum_zt, pair2, pair1
%endmacro

%macro KEEP_SIGNS 1
%endmacro

; add_sums: adds two sets of sums
;
; Register         Entry             Exit
; sum_yx, sum_zt   secret            the sums of both, secret
; pair2, pair3     the other set's   dirty
; pair0-1          -                 dirty
ROUTINE add_sums
        SUM_AND_DIFFERENCE entry_sums, pair2
        PAIR_TIMES entry_zt, pair3, two_and_two_d
        ADD_ENTRY KEEP_SIGNS
        RETURN
END_ROUTINE

; multiply_base: as in mulx/edwards.inc. Leaves the ZMM and mask registers dirty too.
ROUTINE multiply_base
        BEGIN_DIGITS
        SET_UPPER_HALF
        COPY_PAIR sum_yx, neutral
        COPY_PAIR sum_zt, neutral
.next_row:
        LOOK_UP WINDOW_BITS
        ADD_ENTRY SWAP_IF_NEGATIVE
        RECORD_DIGITS WINDOW_BITS
        WHILE_WINDOWS_REMAIN .next_row

%assign distance 2
%rep 2
        NEIGHBOURS pair2, sum_yx, distance
        NEIGHBOURS pair3, sum_zt, distance
        call    add_sums
  %assign distance distance / 2
%endrep

        CARRY   sum_yx
        KEEP_FIRST_LANE point_z, sum_zt
        KEEP_FIRST_LANE point_y, sum_yx
        HALVES  sum_yx, UPPER, sum_yx, UPPER, sum_yx
        KEEP_FIRST_LANE point_x, sum_yx
        jmp     make_affine
END_ROUTINE
