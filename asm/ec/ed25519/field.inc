; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The field of 2^255 - 19, in which 2^256 is 38. An element is any number below 2^256.
;
; A product is SMALL: below 2^255 + 2^11. Only small elements may be added or subtracted, so that the
; correction for a carry cannot carry again.

NUMBER  prime,                  0x7fffffffffffffff, -1, -1, 0xffffffffffffffed
NUMBER  prime_one_shifted_60,   1 << 60
NUMBER  zero,                   0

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

; FIELD_TIMES_INLINE: accumulator = accumulator * source, small
%macro FIELD_TIMES_INLINE 1
%define %%source        %1
        NAME_SUM spare0, spare1, spare2, spare3, spare4, spare5, spare6, product_high
        FETCH_LIMB rdx, %%source, 0
        FIRST_ROW
%assign %%row 1
%rep LIMBS - 1
  %assign %%top %%row + LIMBS           ; takes each high half in turn, and keeps the last
        FETCH_LIMB rdx, %%source, %%row
        xor     product_low, product_low
  %assign %%i 0
  %rep LIMBS
    %assign %%column %%row + %%i
    %assign %%next %%column + 1
        mulx    sum%[%%top], product_low, acc%[%%i]
        adcx    sum%[%%column], product_low
    %if %%next < %%top
        adox    sum%[%%next], sum%[%%top]
    %endif
    %assign %%i %%i + 1
  %endrep
        adox    sum%[%%top], [zero]
        adc     sum%[%%top], 0
  %assign %%row %%row + 1
%endrep

        mov     edx, 38
        xor     product_low, product_low
        mulx    sum4, acc0, sum4
        adcx    acc0, sum0
        mulx    sum5, acc1, sum5
        adcx    acc1, sum1
        adox    acc1, sum4
        mulx    sum6, acc2, sum6
        adcx    acc2, sum2
        adox    acc2, sum5
        mulx    sum7, acc3, sum7
        adcx    acc3, sum3
        adox    acc3, sum6
        adcx    sum7, product_low
        adox    sum7, product_low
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
