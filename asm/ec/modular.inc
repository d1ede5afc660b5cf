; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Addition, subtraction and negation of the accumulator, modulo a NUMBER.

; TRIM: accumulator = (top, accumulator) mod m
;
; Requires   that is below 2m
%macro TRIM 2
%define %%modulus       %1
%define %%top           %2              ; in     rdx, or `none`; left dirty
%define %%subtract      sub
%assign %%i 0
%rep LIMBS
        mov     spare%[%%i], acc%[%%i]
        %%subtract spare%[%%i], [%%modulus + 8 * %%i]
  %define %%subtract sbb
  %assign %%i %%i + 1
%endrep
%ifnidn %%top, none
        sbb     %%top, 0
%endif
%assign %%i 0
%rep LIMBS
        cmovnc  acc%[%%i], spare%[%%i]
  %assign %%i %%i + 1
%endrep
%endmacro

; MASKED_CHAIN first, rest, modulus: CHAIN with the modulus where rdx is all ones, or else with zero.
%macro MASKED_CHAIN 3
%xdefine %%instruction  %1
%xdefine %%modulus      %3
%assign %%i 0
%rep LIMBS
  %if LIMB_OF(%%modulus, %%i) == 0
    %xdefine %%term%[%%i] 0
  %elif LIMB_OF(%%modulus, %%i) == -1
    %xdefine %%term%[%%i] rdx
  %else
    %xdefine %%term%[%%i] spare%[%%i]
        mov     spare%[%%i], [%%modulus + 8 * %%i]
        and     spare%[%%i], rdx
  %endif
  %assign %%i %%i + 1
%endrep
%assign %%i 0
%rep LIMBS
        %%instruction acc%[%%i], %%term%[%%i]
  %xdefine %%instruction %2
  %assign %%i %%i + 1
%endrep
%endmacro

; PLUS_MODULO: accumulator = accumulator + source mod m. All three are below m.
%macro PLUS_MODULO 2
%define %%source        %1
%define %%modulus       %2
        CHAIN   add, adc, %%source
        mov     edx, 0
        adc     edx, edx
        TRIM    %%modulus, rdx
%endmacro

; MINUS_MODULO: accumulator = accumulator - source mod m. All three are below m.
%macro MINUS_MODULO 2
%define %%source        %1
%define %%modulus       %2
        CHAIN   sub, sbb, %%source
        sbb     rdx, rdx
        MASKED_CHAIN add, adc, %%modulus
%endmacro

; NEGATE_IF: accumulator = prime - accumulator, if the mask is all ones
;
; Requires   0 < accumulator < prime
;
; With CMOV, one flipped bit in the mask would give the negative, which is on the curve too. With
; AND, it changes one bit of the result at most.
%macro NEGATE_IF 1
%define %%mask          %1              ; in     spare6, secret; all ones or all zeros
%define %%subtract      sub
%assign %%i 0
%rep LIMBS
        mov     spare%[%%i], [prime + 8 * %%i]
        %%subtract spare%[%%i], acc%[%%i]
  %define %%subtract sbb
  %assign %%i %%i + 1
%endrep
%assign %%i 0
%rep LIMBS
        xor     spare%[%%i], acc%[%%i]
        and     spare%[%%i], %%mask
        xor     acc%[%%i], spare%[%%i]
  %assign %%i %%i + 1
%endrep
%endmacro

; LOAD_NEGATED_INVERSE: register = -2^shift / modulus mod 2^64, worked out at assembly time. Each of
; Newton's steps doubles the number of right bits.
%macro LOAD_NEGATED_INVERSE 2-3 0
%assign %%inverse 1
%rep 6
  %assign %%inverse %%inverse * (2 - %%inverse * LIMB_OF(%2, 0))
%endrep
        mov     %1, -%%inverse << (%3)
%endmacro
