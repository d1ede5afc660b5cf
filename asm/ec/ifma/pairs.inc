; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Field arithmetic on eight numbers at once, with AVX-512 IFMA.
;
; A PAIR is five ZMM registers, each with one limb of 52 bits of eight numbers. Its lower half, lanes 0
; to 3, holds one coordinate of four points, and its upper half another; (a | b) writes that. The
; numbers are in Montgomery's form for 2^260, and are not reduced: comments bound them in multiples of
; the prime p. Limbs are signed, and may overflow their 52 bits until CARRY. Only a carried pair of
; numbers in [0, 2^260) may be multiplied.
;
; pair0 to pair5 fill zmm2-31. Any macro here may leave zmm0-1 dirty.

LIMB_BITS               equ 52
PAIR_LIMBS              equ 5
ZMM_BYTES               equ 64

%define PART(pair, i)   pair %+ _part %+ i
%assign pair_number 0
%rep 6
  %assign part_number 0
  %rep PAIR_LIMBS
    %assign register_number 2 + PAIR_LIMBS * pair_number + part_number
    %xdefine pair%[pair_number]_part%[part_number] zmm%[register_number]
    %assign part_number part_number + 1
  %endrep
  %assign pair_number pair_number + 1
%endrep

%define upper_half      k1
%macro SET_UPPER_HALF 0                 ; uses eax
        mov     eax, 0xf0
        kmovw   upper_half, eax
%endmacro

; CONSTANT_PAIR: names (factor * lower | factor * upper), for two NUMBERs. It is carried if the factor is 1.
%macro CONSTANT_PAIR 3-4 1
%define %%lower         %2
%define %%upper         %3
%assign %%factor        %4
        TABLE   %1
%assign %%i 0
%rep PAIR_LIMBS
        RECUT_LIMB %%lower, LIMB_BITS, %%i
  %rep 4
        WORDS   %%factor * recut_limb
  %endrep
        RECUT_LIMB %%upper, LIMB_BITS, %%i
  %rep 4
        WORDS   %%factor * recut_limb
  %endrep
  %xdefine %1_part%[%%i] [%1 + ZMM_BYTES * %%i]
  %assign %%i %%i + 1
%endrep
%endmacro

; EVERY_LANE: names a word, as an operand that is broadcast.
%macro EVERY_LANE 2
        TABLE   %1_word
        WORDS   %2
%xdefine %1 [%1_word]{1to8}
%endmacro

EVERY_LANE limb_mask, (1 << LIMB_BITS) - 1

; PAIRWISE instruction, result, a, b: the instruction on each limb. `b` may be a constant pair.
%macro PAIRWISE 4
%assign %%i 0
%rep PAIR_LIMBS
        %1      PART(%2, %%i), PART(%3, %%i), PART(%4, %%i)
  %assign %%i %%i + 1
%endrep
%endmacro

; PAIRWISE_WHERE mask, ...: the same, in the lanes of a mask. The result's other lanes are unchanged.
%macro PAIRWISE_WHERE 5
%assign %%i 0
%rep PAIR_LIMBS
        %2      PART(%3, %%i){%1}, PART(%4, %%i), PART(%5, %%i)
  %assign %%i %%i + 1
%endrep
%endmacro

%macro COPY_PAIR 2
%assign %%i 0
%rep PAIR_LIMBS
        vmovdqu64 PART(%1, %%i), PART(%2, %%i)
  %assign %%i %%i + 1
%endrep
%endmacro

; HALVES result, half, a, half, b: result = (that half of a | that half of b)
LOWER                   equ 0100b       ; as VSHUFI64X2 numbers its blocks
UPPER                   equ 1110b
%macro HALVES 5
%assign %%i 0
%rep PAIR_LIMBS
        vshufi64x2 PART(%1, %%i), PART(%3, %%i), PART(%5, %%i), %2 | %4 << 4
  %assign %%i %%i + 1
%endrep
%endmacro

; NEIGHBOURS result, a, distance: each point of the result is the one of a that is 1 or 2 lanes away.
%macro NEIGHBOURS 3
%assign %%i 0
%rep PAIR_LIMBS
        vpermq  PART(%1, %%i), PART(%2, %%i), 11_10_01_00b ^ 01_01_01_01b * %3
  %assign %%i %%i + 1
%endrep
%endmacro

; CARRY: brings all limbs but the top one into [0, 2^52).
%macro CARRY 1
%assign %%i 0
%rep PAIR_LIMBS - 1
  %assign %%next %%i + 1
        vpsraq  zmm0, PART(%1, %%i), LIMB_BITS
        vpandq  PART(%1, %%i), PART(%1, %%i), limb_mask
        vpaddq  PART(%1, %%next), PART(%1, %%next), zmm0
  %assign %%i %%next
%endrep
%endmacro

; ADD_PRODUCT_52: (high, low) += a * b, in two limbs.
%macro ADD_PRODUCT_52 4
        vpmadd52luq %2, %3, %4
        vpmadd52huq %1, %3, %4
%endmacro

; PAIR_PRODUCT: result = a * b / 2^260 mod p, which is below a * b / 2^260 + p, and not carried
;
; As in ec/montgomery.inc, the sum's names move down after each row; this order leaves it in the result.
; A curve defines CLEAR_LIMB_OF_PAIR, which adds the multiple of p that clears sum0, and carries it.
%macro PAIR_PRODUCT 3
%define %%result        %1              ; out    neither of the others
%define %%a             %2
%define %%b             %3              ; in     may be a constant pair
        NAME_SUM PART(%%result, 1), PART(%%result, 2), PART(%%result, 3), PART(%%result, 4), \
                 zmm0, PART(%%result, 0)
%assign %%i 0
%rep PAIR_LIMBS
        vpxorq  sum%[%%i], sum%[%%i], sum%[%%i]
  %assign %%i %%i + 1
%endrep
%assign %%row 0
%rep PAIR_LIMBS
        vpxorq  sum5, sum5, sum5
  %assign %%i 0
  %rep PAIR_LIMBS
    %assign %%next %%i + 1
        ADD_PRODUCT_52 sum%[%%next], sum%[%%i], PART(%%a, %%i), PART(%%b, %%row)
    %assign %%i %%next
  %endrep
        CLEAR_LIMB_OF_PAIR
        NAME_SUM sum1, sum2, sum3, sum4, sum5, sum0
  %assign %%row %%row + 1
%endrep
%endmacro

; PAIR_TIMES: the same, carried.
%macro PAIR_TIMES 3
        PAIR_PRODUCT %1, %2, %3
        CARRY   %1
%endmacro

; KEEP_FIRST_LANE: element = lane 0 of a pair, mod p
;
; Requires   the pair is carried, below 2p, and in zmm16-31
%macro KEEP_FIRST_LANE 2
%define %%element       %1
%define %%pair          %2
%assign %%i 0
%rep PAIR_LIMBS
  %assign %%below %%i - 1
        vmovdqu64 zmm0, PART(%%pair, %%i)
        vmovq   rdx, xmm0
  %if %%i > 0
        mov     rax, rdx
        shl     rax, 64 - 12 * %%i
        or      acc%[%%below], rax
        shr     rdx, 12 * %%i
  %endif
  %if %%i < LIMBS
        mov     acc%[%%i], rdx
  %endif
  %assign %%i %%i + 1
%endrep
        TRIM    prime, rdx
        KEEP    %%element
%endmacro

%macro WIPE_MM_AND_AVX512 0
        WIPE_MM
        WIPE_AVX512
%endmacro
