; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Montgomery multiplication, with R = 2^(64 * LIMBS).
;
; The sum takes LIMBS + 2 registers, named sum0 upward. For each limb of the source, a row of
; products is added to it, and then the multiple of the modulus that clears sum0. The names then move
; down by one, which divides by 2^64.

%assign sum_top         LIMBS           ; sum%[sum_top] is the limb above a number,
%assign sum_carry       LIMBS + 1       ; and this one takes its carry

%if LIMBS == 4
  %define product_low   r12
  %define product_high  r13
  %define SUM_REGISTERS spare0, spare1, spare2, spare3, spare4, spare5
%else
; Six limbs leave general registers for only half of the multiplicand; the rest waits in mm6 and
; xmm1. This order retires acc3 last, so that the result does not overlap the accumulator.
  %define product_low   acc4
  %define product_high  acc5
  %define SUM_REGISTERS spare0, spare1, spare2, spare3, spare4, acc3, spare5, spare6
%endif

; NAME_SUM: gives the names sum0 upward to a list of registers, which may go by those very names.
%macro NAME_SUM 1+
%xdefine %%registers %1
        NAME_EACH_SUM %%registers
%endmacro

%macro NAME_EACH_SUM 1-*
%assign %%i 0
%rep %0
  %xdefine sum%[%%i] %1
  %rotate 1
  %assign %%i %%i + 1
%endrep
%endmacro

%macro SHIFT_SUM_DOWN 0
%xdefine %%cleared sum0
%assign %%i 0
%rep LIMBS + 1
  %assign %%next %%i + 1
  %xdefine sum%[%%i] sum%[%%next]
  %assign %%i %%next
%endrep
%xdefine sum%[sum_carry] %%cleared
%endmacro

; MULTIPLY_LIMB: (high, low) = rdx * a limb of the factor. Touches no flags.
%macro MULTIPLY_LIMB 4
%define %%high          %1              ; out    GPR
%define %%low           %2              ; out    GPR
%define %%factor        %3              ; in     `accumulator`, or a NUMBER
%assign %%i             %4
%ifnidn %%factor, accumulator
        mulx    %%high, %%low, [%%factor + 8 * %%i]
%elif LIMBS == 4 || %%i < 3
        mulx    %%high, %%low, acc%[%%i]
%else
  %if %%i == 3
        movq    %%low, mm6
  %elif %%i == 4
        vmovq   %%low, xmm1
  %else
        vpextrq %%low, xmm1, 1
  %endif
        mulx    %%high, %%low, %%low
%endif
%endmacro

; FIRST_ROW: sum0 to sum%[sum_top] = rdx * accumulator
%macro FIRST_ROW 0
        MULTIPLY_LIMB sum1, sum0, accumulator, 0
%define %%add add
%assign %%i 1
%rep LIMBS - 1
  %assign %%next %%i + 1
        MULTIPLY_LIMB sum%[%%next], product_low, accumulator, %%i
        %%add   sum%[%%i], product_low
  %define %%add adc
  %assign %%i %%next
%endrep
        adc     sum%[sum_top], 0
%endmacro

; ADD_ROW: sum += rdx * factor
;
; The products of the even limbs do not overlap, nor do those of the odd ones. So each half is one
; chain of plain additions. That is nearly as fast as ADCX and ADOX, and Bochs 2.7 gets ADOX wrong.
%macro ADD_ROW 2
%define %%factor        %1              ; in     as MULTIPLY_LIMB takes it
%define %%may_overflow  %2              ; in     whether the sum can reach sum%[sum_carry]
%assign %%parity 0
%rep 2
  %define %%add add
  %assign %%i %%parity
  %rep LIMBS / 2
    %assign %%next %%i + 1
        MULTIPLY_LIMB product_high, product_low, %%factor, %%i
        %%add   sum%[%%i], product_low
        adc     sum%[%%next], product_high
    %define %%add adc
    %assign %%i %%i + 2
  %endrep
  %if %%parity == 0
        adc     sum%[sum_top], 0
  %endif
  %if %%may_overflow
        adc     sum%[sum_carry], 0
  %endif
  %assign %%parity 1
%endrep
%endmacro

; MONTGOMERY_TIMES: accumulator = accumulator * source / R mod m
;
; Requires   one of the two is below m
; Ensures    the result is below m
%macro MONTGOMERY_TIMES 4
%define %%source        %1
%define %%modulus       %2
%define %%clear_limb    %3              ; a macro that adds the multiple of m that clears sum0
%define %%may_overflow  %4              ; whether (2m + accumulator * 2^64) can exceed R * 2^64
        NAME_SUM SUM_REGISTERS
%if LIMBS == 6
        movq    mm6, acc3
        JOIN_LIMBS xmm1, acc4, acc5
%endif
%assign %%row 0
%rep LIMBS
        FETCH_LIMB rdx, %%source, %%row
        xor     sum%[sum_carry], sum%[sum_carry]
  %if %%row == 0
        FIRST_ROW
  %else
        ADD_ROW accumulator, %%may_overflow
  %endif
        %%clear_limb
        SHIFT_SUM_DOWN
  %assign %%row %%row + 1
%endrep

%define %%subtract sub
%assign %%i 0
%rep LIMBS
        mov     acc%[%%i], sum%[%%i]
        %%subtract acc%[%%i], [%%modulus + 8 * %%i]
  %define %%subtract sbb
  %assign %%i %%i + 1
%endrep
        sbb     sum%[sum_top], 0
%assign %%i 0
%rep LIMBS
        cmovc   acc%[%%i], sum%[%%i]
  %assign %%i %%i + 1
%endrep
%endmacro

; The routines that multiply take their second factor here, so nothing rests in it while they are used.
%define operand         element0

; TIMES_BY_CALL: a multiplication that is not worth inlining.
%macro TIMES_BY_CALL 2
%define %%routine       %1
%define %%source        %2
        COPY    operand, %%source
        call    %%routine
%endmacro
