; SPDX-License-Identifier: MIT OR GPL-2.0-only
; k * G on P-256, four windows at a time. An entry is (x | y). The formulas are those of
; mulx/weierstrass.inc, two multiplications to a pair; here 2^260 is just over 16p.

%include "ec/ifma/pairs.inc"

%assign FIRST_WINDOW_BITS 4
%assign WINDOW_BITS     5
%assign ENTRY_PAIRS     1
%define look_up_pair    pair2
%include "ec/ifma/look_up.inc"

; The sums so far are (x * zz | y * zzz), carried and below 2.01p, and (zz | zzz), carried and below 2p.
%define sum_xy          pair4
%define sum_zs          pair5
%define other_xy        pair1           ; what is to be added, over the same denominators

; 2^260 mod p
NUMBER  pair_one,               0x0000000fffffffef, 0xffffffffffffffff, \
                                0xfffffff000000000, 0x0000000000000010
CONSTANT_PAIR ones, pair_one, pair_one
CONSTANT_PAIR three_p, prime, prime, 3
CONSTANT_PAIR four_p, prime, prime, 4

; The limbs of p + 1 that are not zero
EVERY_LANE prime_part1, 1 << 44
EVERY_LANE prime_part3, 1 << 36
EVERY_LANE prime_part4, (1 << 48) - (1 << 16)

; p is -1 mod 2^52, so the multiple to add is the lowest 52 bits of sum0.
%macro CLEAR_LIMB_OF_PAIR 0
        vpsrlq  zmm1, sum0, LIMB_BITS
        vpaddq  sum1, sum1, zmm1
        ADD_PRODUCT_52 sum2, sum1, sum0, prime_part1
        ADD_PRODUCT_52 sum4, sum3, sum0, prime_part3
        ADD_PRODUCT_52 sum5, sum4, sum0, prime_part4
%endmacro

; ADD_SHIFTED: adds or subtracts zmm1 * 2^bit.
%macro ADD_SHIFTED 3
%define %%instruction   %1
%define %%pair          %2
%assign %%i             %3 / LIMB_BITS
        vpsllq  zmm0, zmm1, %3 % LIMB_BITS
        %%instruction PART(%%pair, %%i), PART(%%pair, %%i), zmm0
%endmacro

; REDUCE: brings a pair from (-8p, 8p) to within 2^229 of [p, 2p], carried. It subtracts q * p, where q
; is one less than what lies above bit 256.
%macro REDUCE 1
        vpsraq  zmm1, PART(%1, 4), 256 % LIMB_BITS
        vpsubq  zmm1, zmm1, SMALL(1)
        vpaddq  PART(%1, 0), PART(%1, 0), zmm1
        ADD_SHIFTED vpsubq, %1, 96
        ADD_SHIFTED vpsubq, %1, 192
        ADD_SHIFTED vpaddq, %1, 224
        ADD_SHIFTED vpsubq, %1, 256
        CARRY   %1
%endmacro

; APPLY_SIGNS: negates the upper half of a pair where the digit is negative, and records the digits.
%macro APPLY_SIGNS 2
%define %%pair          %1
%define %%bits          %2
        vpxorq  zmm0, zmm0, zmm0
%assign %%i 0
%rep PAIR_LIMBS
        vmovdqa64 zmm1, PART(%%pair, %%i)
        vpsubq  zmm1{negative_digits}, zmm0, zmm1
        vmovdqa64 PART(%%pair, %%i){upper_half}, zmm1
  %assign %%i %%i + 1
%endrep
        RECORD_DIGITS %%bits
%endmacro

; ADD_OTHER: adds other_xy, which is within 1.3p of zero, to the sums. Leaves pair0-3 dirty.
;
; The formula fails if two points are equal or opposite. They are multiples of G by different windows,
; so that needs the two to span the order, in the very last addition. It happens for k = 0 and for at
; most one pair of k and -k; then zz becomes 0, which make_affine refuses.
%macro ADD_OTHER 0
%define %%slope         other_xy        ; (run | rise), below 5.3p
%define %%squares       pair0           ; (run^2 | rise^2), below 2.8p
%define %%cubes         pair3           ; (run^3 | x * run^2), below 2p
%define %%y_and_rise    sum_xy
%define %%new_x         %%squares       ; in the upper half, within 4.7p of zero
        PAIRWISE vpsubq, %%slope, other_xy, sum_xy
        PAIRWISE vpaddq, %%slope, %%slope, four_p
        CARRY   %%slope
        PAIR_TIMES %%squares, %%slope, %%slope

        HALVES  pair2, LOWER, %%slope, LOWER, sum_xy
        HALVES  %%y_and_rise, UPPER, sum_xy, UPPER, %%slope
        HALVES  pair1, LOWER, %%squares, LOWER, %%squares
        PAIR_TIMES %%cubes, pair2, pair1

        HALVES  pair1, LOWER, %%squares, LOWER, %%cubes
        PAIR_TIMES pair2, sum_zs, pair1
        COPY_PAIR sum_zs, pair2

        HALVES  pair1, LOWER, %%cubes, LOWER, %%cubes
        PAIRWISE vpsubq, %%new_x, %%squares, pair1
        PAIRWISE vpsubq, %%new_x, %%new_x, %%cubes
        PAIRWISE vpsubq, %%new_x, %%new_x, %%cubes
        PAIRWISE_WHERE upper_half, vpsubq, %%cubes, %%cubes, %%new_x
        PAIRWISE_WHERE upper_half, vpaddq, %%cubes, %%cubes, three_p
        CARRY   %%cubes                 ; (run^3 | x * run^2 - the new x), below 9.1p
        PAIR_PRODUCT pair2, %%y_and_rise, %%cubes

        HALVES  sum_xy, UPPER, %%new_x, UPPER, pair2
        HALVES  pair2, LOWER, pair2, LOWER, pair2
        PAIRWISE_WHERE upper_half, vpsubq, sum_xy, sum_xy, pair2
        REDUCE  sum_xy
%endmacro

; add_sums: adds two sets of sums
;
; Register         Entry                   Exit
; sum_xy, sum_zs   secret                  the sums of both, secret
; pair0, pair2     the other set's         dirty
; pair1, pair3     -                       dirty
ROUTINE add_sums
        PAIR_TIMES other_xy, pair0, sum_zs
        PAIR_TIMES pair0, sum_xy, pair2
        COPY_PAIR sum_xy, pair0
        PAIR_TIMES pair0, sum_zs, pair2
        COPY_PAIR sum_zs, pair0
        ADD_OTHER
        RETURN
END_ROUTINE

; multiply_base: as in mulx/weierstrass.inc. Leaves the ZMM and mask registers dirty too.
ROUTINE multiply_base
        BEGIN_DIGITS
        SET_UPPER_HALF
        LOOK_UP FIRST_WINDOW_BITS
        COPY_PAIR sum_xy, pair0
        APPLY_SIGNS sum_xy, FIRST_WINDOW_BITS
        REDUCE  sum_xy
        COPY_PAIR sum_zs, ones
.next_row:
        LOOK_UP WINDOW_BITS
        PAIR_PRODUCT other_xy, pair0, sum_zs
        APPLY_SIGNS other_xy, WINDOW_BITS
        ADD_OTHER
        WHILE_WINDOWS_REMAIN .next_row

%assign distance 2
%rep 2
        NEIGHBOURS pair0, sum_xy, distance
        NEIGHBOURS pair2, sum_zs, distance
        call    add_sums
  %assign distance distance / 2
%endrep

        HALVES  pair0, UPPER, sum_zs, LOWER, sum_zs     ; over the common denominator zz * zzz
        PAIR_TIMES pair3, sum_xy, pair0
        PAIR_TIMES pair4, sum_zs, pair0
        KEEP_FIRST_LANE point_z, pair4
        KEEP_FIRST_LANE point_x, pair3
        HALVES  pair3, UPPER, pair3, UPPER, pair3
        KEEP_FIRST_LANE point_y, pair3
        jmp     make_affine
END_ROUTINE
