; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The field of 2^255 - 19, in which 2^256 is 38. An element is any number below 2^256.
;
; A product is SMALL: below 2^255 + 2^11. Only small elements may be added or subtracted, so that the
; correction for a carry cannot carry again.

NUMBER  prime,                  0x7fffffffffffffff, -1, -1, 0xffffffffffffffed
NUMBER  prime_one_shifted_60,   1 << 60

; RIPPLE first, rest: CHAIN with the single limb rdx.
%macro RIPPLE 2
        %1      acc0, rdx
        %2      acc1, 0
        %2      acc2, 0
        %2      acc3, 0
%endmacro

%macro FIELD_PLUS 1
        CHAIN   add, adc, %1
        sbb     edx, edx
        and     edx, 38
        RIPPLE  add, adc
%endmacro

%macro FIELD_MINUS 1
        CHAIN   sub, sbb, %1
        sbb     edx, edx
        and     edx, 38
        RIPPLE  sub, sbb
%endmacro

; FOLD_TOP: makes (top, accumulator) small, as a number of 255 bits plus 19 times what was above.
%macro FOLD_TOP 1
%define %%top           %1              ; in     GPR, at most 38; left dirty
        add     acc3, acc3
        adc     %%top, %%top
        shr     acc3, 1
        imul    rdx, %%top, 19
        RIPPLE  add, adc
%endmacro

; GROW_PRODUCT: (limb4 ... limb0) = (limb3 ... limb0) + rdx * accumulator, in two chains as ADD_ROW does
%macro GROW_PRODUCT 6
%define %%limb0         %1
%define %%limb1         %2
%define %%limb2         %3
%define %%limb3         %4
%define %%limb4         %5              ; out
%define %%high          %6              ; dirty  GPR; may be acc1
        mulx    %%limb4, product_low, acc1
        add     %%limb1, product_low
        adc     %%limb2, %%limb4
        mulx    %%limb4, product_low, acc3
        adc     %%limb3, product_low
        adc     %%limb4, 0
        mulx    %%high, product_low, acc0
        add     %%limb0, product_low
        adc     %%limb1, %%high
        mulx    %%high, product_low, acc2
        adc     %%limb2, product_low
        adc     %%limb3, %%high
        adc     %%limb4, 0
%endmacro

; FIELD_TIMES_INLINE: accumulator = accumulator * source, small
%macro FIELD_TIMES_INLINE 1
%define %%source        %1
        NAME_SUM spare0, spare1, spare2, spare3, spare4, spare5, spare6, product_high
        FETCH_LIMB rdx, %%source, 0
        FIRST_ROW
        FETCH_LIMB rdx, %%source, 1
        GROW_PRODUCT sum1, sum2, sum3, sum4, sum5, sum7
        FETCH_LIMB rdx, %%source, 2
        GROW_PRODUCT sum2, sum3, sum4, sum5, sum6, sum7
        FETCH_LIMB rdx, %%source, 3
        GROW_PRODUCT sum3, sum4, sum5, sum6, sum7, acc1

        mov     edx, 38
        mulx    sum4, acc0, sum4
        mulx    sum5, acc1, sum5
        mulx    sum6, acc2, sum6
        mulx    sum7, acc3, sum7
        add     acc0, sum0
        adc     acc1, sum1
        adc     acc2, sum2
        adc     acc3, sum3
        adc     sum7, 0
        add     acc1, sum4
        adc     acc2, sum5
        adc     acc3, sum6
        adc     sum7, 0
        FOLD_TOP sum7
%endmacro

; multiply_in_field: accumulator = accumulator * operand, small
ROUTINE multiply_in_field
        FIELD_TIMES_INLINE operand
        RETURN
END_ROUTINE

%macro FIELD_TIMES 1
        TIMES_BY_CALL multiply_in_field, %1
%endmacro

; normalise_in_field: brings the accumulator below the prime
ROUTINE normalise_in_field
        xor     spare0, spare0
        FOLD_TOP spare0
        TRIM    prime, none
        RETURN
END_ROUTINE

%macro FIELD_NORMALISE 0
        call    normalise_in_field
%endmacro
