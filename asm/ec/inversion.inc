; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Inversion in constant time, by Bernstein and Yang's division steps ("safegcd").
;
; A step takes an odd f, any g, and delta, which starts at 1/2:
;
;       g odd and delta > 0:    (delta, f, g) = (1 - delta, g, (g - f) / 2)
;       g odd otherwise:        (delta, f, g) = (1 + delta, f, (g + f) / 2)
;       g even:                 (delta, f, g) = (1 + delta, f, g / 2)
;
; From f = m and g = a, 590 steps for 256 bits and 885 for 384 always reach g = 0 and f = 1 or -1.
; The same linear maps are applied to d and e mod m, which start as 0 and some c. So d * a = f * c
; throughout, and d ends as c/a or -c/a.
;
; A round finds the matrix of 60 steps from the lowest limbs alone, and then applies it to the whole
; numbers. These have limbs of 60 bits, the top one signed. ymm(1 + i) holds limb i of f, g, d and e.

STEP_BITS               equ 60
BATCH_STEPS             equ 20          ; as many as fit in a word together with their matrix
%assign WIDE_LIMBS      LIMBS + 1
%assign ROUNDS          (LIMBS == 4) * 10 + (LIMBS == 6) * 15

%define minus_delta     r15             ; 1/2 - delta
%define matrix_u        r8              ; f = (u * f + v * g) / 2^60
%define matrix_v        r9
%define matrix_q        r10             ; g = (q * f + r * g) / 2^60
%define matrix_r        r11
%define rounds_left     mm7             ; as one bit, which moves down: no flip makes the loop long

TABLE   step_masks
        WORDS   (1 << STEP_BITS) - 1, (1 << STEP_BITS) - 1

; ---- Finding the matrix ----

%define low_f           r12
%define low_g           r13
%define packed_f        rsi             ; 20 bits of f, and above them minus its row of the matrix
%define packed_g        rdi
%define batch_u         packed_f        ; the batch's matrix, once unpacked
%define batch_v         rbp
%define batch_q         packed_g
%define batch_r         r14

; DIVISION_STEP: one step on the packed words. Halving a word halves its row too. Uses rax, rcx, rdx.
%macro DIVISION_STEP 0
        mov     rdx, packed_g
        sub     rdx, packed_f
        lea     rax, [packed_g + packed_f]
        dec     minus_delta             ; negative if delta > 0
        cmovs   rax, rdx                ; what g, f and delta become if g is odd
        mov     rdx, packed_f
        cmovs   rdx, packed_g
        mov     rcx, minus_delta
        not     rcx
        cmovns  rcx, minus_delta
        test    packed_g, 1
        cmovnz  packed_g, rax
        cmovnz  packed_f, rdx
        cmovnz  minus_delta, rcx
        sar     packed_g, 1
%endmacro

; PACK_ROW: the entries lie in (-2^20, 2^20] after a batch, so only their negatives fit 21 bits.
%macro PACK_ROW 3
%define %%packed        %1              ; out    GPR
%define %%low           %2              ; in     GPR
%define %%one           %3              ; in     the bit that stands for the identity's 1
        mov     rax, %%low
        and     eax, (1 << BATCH_STEPS) - 1
        mov     %%packed, -(1 << %%one)
        add     %%packed, rax
%endmacro

%macro UNPACK_ROW 2
%define %%first         %1              ; inout  GPR; the packed word, and then the first entry
%define %%second        %2              ; out    GPR
        add     %%first, 1 << BATCH_STEPS
        sar     %%first, BATCH_STEPS + 1
        lea     %%second, [%%first + (1 << BATCH_STEPS)]
        sar     %%second, BATCH_STEPS + 1
        shl     %%first, 63 - BATCH_STEPS
        sar     %%first, 63 - BATCH_STEPS
%endmacro

; APPLY_BATCH: multiplies a column by the batch's matrix, mod 2^64. Uses rax and rdx.
%macro APPLY_BATCH 2
%define %%upper         %1              ; inout  GPR
%define %%lower         %2              ; inout  GPR
        mov     rax, %%upper
        mov     rdx, %%lower
        imul    %%upper, batch_u
        imul    rdx, batch_v
        imul    rax, batch_q
        imul    %%lower, batch_r
        add     %%upper, rdx
        add     %%lower, rax
%endmacro

; FIND_MATRIX: the matrix of the next 60 steps, negated. The steps treat (-f, -g) just as (f, g).
%macro FIND_MATRIX 0
        vmovq   low_f, xmm1
        vpextrq low_g, xmm1, 1
%assign %%batch 0
%rep STEP_BITS / BATCH_STEPS
        PACK_ROW packed_f, low_f, 2 * BATCH_STEPS + 1
        PACK_ROW packed_g, low_g, 3 * BATCH_STEPS + 2
  %rep BATCH_STEPS
        DIVISION_STEP
  %endrep
        UNPACK_ROW batch_u, batch_v
        UNPACK_ROW batch_q, batch_r
  %if %%batch < STEP_BITS / BATCH_STEPS - 1
        APPLY_BATCH low_f, low_g
        sar     low_f, BATCH_STEPS
        sar     low_g, BATCH_STEPS
  %endif
  %if %%batch == 0
        mov     matrix_u, batch_u
        mov     matrix_v, batch_v
        mov     matrix_q, batch_q
        mov     matrix_r, batch_r
  %else
        APPLY_BATCH matrix_u, matrix_q
        APPLY_BATCH matrix_v, matrix_r
  %endif
  %assign %%batch %%batch + 1
%endrep
%endmacro

; ---- Applying it ----

%define first_sum       rsi, rdi        ; 128 bits, signed, low word first
%define second_sum      rbp, r14
%define first_multiple  r12             ; of the modulus, which makes a sum divisible by 2^60
%define second_multiple r13

; ADD_PRODUCT: (high, low) += a * b, all signed. Uses rax and rdx.
%macro ADD_PRODUCT 4
%define %%low           %1
%define %%high          %2
        mov     rax, %3
        imul    %4
        add     %%low, rax
        adc     %%high, rdx
%endmacro

%macro SHIFT_OUT_LIMB 2
%define %%low           %1
%define %%high          %2
        shrd    %%low, %%high, STEP_BITS
        sar     %%high, STEP_BITS
%endmacro

; CHOOSE_MULTIPLE: the least one, in [-2^59, 2^59). So a round adds at most m/2 to |d| and |e|.
%macro CHOOSE_MULTIPLE 4
%define %%multiple      %1              ; out    GPR
%define %%low           %2              ; in     the sum
%define %%modulus       %4
        LOAD_NEGATED_INVERSE %%multiple, %%modulus, 64 - STEP_BITS
        imul    %%multiple, %%low
        sar     %%multiple, 64 - STEP_BITS
%endmacro

; APPLY_MATRIX: multiplies the pair in the lower lanes by the matrix, divides it by 2^60, and swaps
; the lanes. That division is exact for (f, g); for (d, e), give the modulus.
%macro APPLY_MATRIX 0-1
        FOR_EACH ZERO, esi, edi, ebp, r14d
%assign %%i 0
%rep WIDE_LIMBS
  %assign %%register %%i + 1
        vmovq   rcx, xmm%[%%register]
        ADD_PRODUCT first_sum, rcx, matrix_u
        ADD_PRODUCT second_sum, rcx, matrix_q
        vpextrq rcx, xmm%[%%register], 1
        ADD_PRODUCT first_sum, rcx, matrix_v
        ADD_PRODUCT second_sum, rcx, matrix_r
  %if %0
    %if %%i == 0
        CHOOSE_MULTIPLE first_multiple, first_sum, %1
        CHOOSE_MULTIPLE second_multiple, second_sum, %1
    %endif
        ADD_PRODUCT first_sum, [%1_wide + LINE_BYTES * %%i], first_multiple
        ADD_PRODUCT second_sum, [%1_wide + LINE_BYTES * %%i], second_multiple
  %endif
  %if %%i > 0
        JOIN_LIMBS xmm0, rsi, rbp
        vpand   xmm0, xmm0, [step_masks]
        vperm2i128 ymm%[%%i], ymm%[%%i], ymm0, UPPER_THEN_LOWER
  %endif
        SHIFT_OUT_LIMB first_sum
        SHIFT_OUT_LIMB second_sum
  %assign %%i %%register
%endrep
        JOIN_LIMBS xmm0, rsi, rbp
        vperm2i128 ymm%[WIDE_LIMBS], ymm%[WIDE_LIMBS], ymm0, UPPER_THEN_LOWER
%endmacro
UPPER_THEN_LOWER        equ 0x21        ; the first source's upper lane, and the second's lower one

; ---- The whole inversion ----

; INVERSION: defines a routine, accumulator = c / 2^60 / accumulator mod m
;
; Requires   accumulator < m, and c < m
; Ensures    the result is below m; zero gives zero
;
; Register                 Entry    Exit
; accumulator              secret   the result, secret
; ymm0-7, mm7              -        dirty
; every GPR but `work`     -        dirty
%macro INVERSION 3
%define %%name          %1
%define %%modulus       %2
%define %%c             %3

        TABLE   %2_wide                 ; f, g, d and e at the start, but for g
%assign %%i 0
%rep WIDE_LIMBS
        RECUT_LIMB %%modulus, STEP_BITS, %%i
        WORDS   recut_limb, 0, 0
        RECUT_LIMB %%c, STEP_BITS, %%i
        WORDS   recut_limb
  %assign %%i %%i + 1
%endrep

ROUTINE %1
%assign %%i 0
%rep WIDE_LIMBS
  %assign %%register %%i + 1
  %assign %%below %%i - 1
  %if %%i == 0
        mov     rax, acc0
  %else
        mov     rax, acc%[%%below]
    %if %%i < LIMBS
        shrd    rax, acc%[%%i], 64 - 4 * %%i
    %else
        shr     rax, 64 - 4 * %%i
    %endif
  %endif
        vmovq   xmm0, rax
        vpand   xmm0, xmm0, [step_masks]
        vpslldq xmm0, xmm0, 8
        vpor    ymm%[%%register], ymm0, [%2_wide + LINE_BYTES * %%i]
  %assign %%i %%register
%endrep

        xor     minus_delta, minus_delta
        mov     eax, 1 << (ROUNDS - 1)
.next_round:
        movq    rounds_left, rax
        FIND_MATRIX
        APPLY_MATRIX
        APPLY_MATRIX %2
        movq    rax, rounds_left
        shr     rax, 1
        jnz     .next_round

; One more division gives d the sign of f, and brings it from (-9m, 9m) into (-m, m).
        vmovq   matrix_u, xmm%[WIDE_LIMBS]
        or      matrix_u, 1
        FOR_EACH ZERO, matrix_v, matrix_q, matrix_r
%assign %%register 1
%rep WIDE_LIMBS
        vextracti128 xmm%[%%register], ymm%[%%register], 1
  %assign %%register %%register + 1
%endrep
        APPLY_MATRIX %2

%assign %%i 0
%rep WIDE_LIMBS
  %assign %%register %%i + 1
  %assign %%below %%i - 1
        vextracti128 xmm0, ymm%[%%register], 1
        vmovq   rdx, xmm0
  %if %%i > 0
        mov     rax, rdx
        shl     rax, 64 - 4 * %%i
        or      acc%[%%below], rax
  %endif
  %if %%i < LIMBS
        mov     acc%[%%i], rdx
    %if %%i > 0
        shr     acc%[%%i], 4 * %%i
    %endif
  %endif
  %assign %%i %%register
%endrep
        sar     rdx, 63
        MASKED_CHAIN add, adc, %%modulus
        RETURN
END_ROUTINE
%endmacro
