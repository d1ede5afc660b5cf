; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The 8x8-limb products that every multiplication is made of.
;
; A pass is eight rows. Each row adds multiplicand * (one limb) to the sum, retires the sum's lowest
; limb and shifts the rest down. So a pass emits one finished strip, and leaves the next strip up in
; sum0-7, where another pass can carry on. With B = 2^512:
;
;       out + B * sum  =  sum + addend + multiplicand * multipliers
;
; which cannot overflow. Passes touch no memory but a constant zero, and leave rax, rcx, rdx, `lane`
; and the flags dirty.

CONSTANTS
zero_limb:              dq 0

; USE_MULTIPLICAND: prepares for the passes that follow. Sets factor2, 3, 6 and 7, and so overwrites
; `work`. Uses `lane`.
%macro USE_MULTIPLICAND 1
%assign multiplicand    %1              ; in     strip; must stay unchanged
%if multiplicand == IN_MM
        movq    factor2, mm2
        movq    factor3, mm3
        movq    factor6, mm6
        movq    factor7, mm7
%else
        NAME_STRIP factors, multiplicand
        vextracti128 lane, factors0, 1
        vmovq   factor2, lane
        vpextrq factor3, lane, 1
        vextracti128 lane, factors1, 1
        vmovq   factor6, lane
        vpextrq factor7, lane, 1
%endif
%endmacro

; MULTIPLY_LIMB: high:low = multiplier * limb i of the multiplicand
%macro MULTIPLY_LIMB 2
%define %%high          %1              ; out    GPR
%assign %%i             %2
%if %%i % 4 < 2
        READ_LIMB low, multiplicand, %%i, keep
        mulx    %%high, low, low
%else
        mulx    %%high, low, factor%[%%i]
%endif
%endmacro

; ROW: retired + 2^64 * sum = sum + addend's limb + multiplier * multiplicand
;
; Low halves join the sum through CF and high halves through OF, so the two chains run side by side.
; Requires CF = OF = 0.
%macro ROW 4
%assign %%row           %1              ; which limb of the addend
%assign %%addend        %2              ; a strip to consume, or NOTHING
%assign %%width         %3              ; how many limbs of the sum and the multiplicand
%define %%last          %4              ; "square" puts the multiplier in place of the last of those
        mov     retired, sum0
%if %%addend != NOTHING
        READ_LIMB low, %%addend, %%row, consume
        adox    retired, low
%endif
%xdefine %%below retired
%assign %%i 0
%rep %%width
  %assign %%next %%i + 1
  %if %%next < %%width
        MULTIPLY_LIMB sum%[%%i], %[%%i]
        adcx    %%below, low
        adox    sum%[%%i], sum%[%%next]
  %else
    %ifidn %%last, square
        mulx    sum%[%%i], low, multiplier
    %else
        MULTIPLY_LIMB sum%[%%i], %[%%i]
    %endif
        adcx    %%below, low
        adox    sum%[%%i], [zero_limb]
        adc     sum%[%%i], 0
  %endif
  %xdefine %%below sum%[%%i]
  %assign %%i %%next
%endrep
%endmacro

; PRODUCT_ROW: one row of PRODUCT_PASS.
%macro PRODUCT_ROW 5
%assign %%row           %1
%assign %%out           %2              ; the rest are the pass's
%assign %%addend        %3
%assign %%multipliers   %4
%define %%fate          %5
        READ_LIMB multiplier, %%multipliers, %%row, %%fate
        xor     eax, eax
        ROW     %%row, %%addend, 8, product
        WRITE_LIMB %%out, %%row, retired
%endmacro

; PRODUCT_PASS: the pass described above.
; `out` may share the MM registers with `multipliers`, but no YMM register with anything.
%macro PRODUCT_PASS 4
%assign %%out           %1              ; out    strip
%assign %%addend        %2              ; in     strip, which is consumed; or NOTHING
%assign %%multipliers   %3              ; in     strip
%define %%fate          %4              ; "keep" the multipliers, or "consume" them
        FOR_LIMBS PRODUCT_ROW, %%out, %%addend, %%multipliers, %%fate
%endmacro

; QUOTIENT_ROW: one row of QUOTIENT_PASS.
%macro QUOTIENT_ROW 1
%assign %%row           %1
        vmovq   multiplier, notes
        imul    multiplier, sum0
        WRITE_LIMB IN_MM, %%row, multiplier
        xor     eax, eax
        ROW     %%row, NOTHING, 8, product
%endmacro

; QUOTIENT_PASS: with the modulus's lowest strip as multiplicand, finds the multipliers that make
; `out` zero, and leaves them IN_MM. This is Montgomery's reduction by one strip.
%macro QUOTIENT_PASS 0
        FOR_LIMBS QUOTIENT_ROW
%endmacro

; Squaring multiplies each limb a[j] by itself and by twice all the limbs below it. Doubling the
; operand first, in vector registers, saves doubling the product, which is twice as long and would
; have to pass through the GPRs again. With d = 2a, limb by limb:
;
;       a^2  =  sum over j of  a[j] * 2^(64j) * (d[0..j-1] + (a[j] + top bit of a[j-1]) * 2^(64j))
;
; Between different strips that is a PRODUCT_PASS by d. Within a strip it is a TRIANGLE_PASS.

; DOUBLE_STRIP: to = 2 * from + the top bit of `multiplier`, the limb below `from`. Uses lane_ymm.
%macro DOUBLE_STRIP 2
%assign %%to            %1              ; out    strip
%assign %%from          %2              ; in     strip
        NAME_STRIP to, %%to
        NAME_STRIP from, %%from
        vpermq  to0, from0, 10_01_00_11b
        vpermq  to1, from1, 10_01_00_11b
        vmovq   lane, multiplier
        vpblendd to1, to1, to0, 11b
        vpblendd to0, to0, lane_ymm, 11b
        vpsrlq  to0, to0, 63
        vpaddq  lane_ymm, from0, from0
        vpor    to0, to0, lane_ymm
        vpsrlq  to1, to1, 63
        vpaddq  lane_ymm, from1, from1
        vpor    to1, to1, lane_ymm
%endmacro

; TRIANGLE_ROW: one row of TRIANGLE_PASS.
%macro TRIANGLE_ROW 5
%assign %%row           %1
%assign %%out           %2              ; the rest are the pass's
%assign %%addend        %3
%assign %%a             %4
%define %%fate          %5
%xdefine %%top sum%[%%row]              ; the sum grows by a limb, which starts as a[j] * top bit
        mov     %%top, multiplier
        sar     %%top, 63
        READ_LIMB multiplier, %%a, %%row, %%fate
        and     %%top, multiplier
        ROW     %%row, %%addend, %%row + 1, square
        WRITE_LIMB %%out, %%row, retired
%endmacro

; TRIANGLE_PASS: out + B * sum = addend + a * (a + top bit of the limb below a)
; Requires that limb in `multiplier`, and DOUBLE_STRIP of `a` as the multiplicand.
%macro TRIANGLE_PASS 4
%assign %%out           %1              ; out    strip
%assign %%addend        %2              ; in     strip, which is consumed; or NOTHING
%assign %%a             %3              ; in     strip
%define %%fate          %4              ; "keep" a, or "consume" it
        FOR_LIMBS TRIANGLE_ROW, %%out, %%addend, %%a, %%fate
%endmacro
