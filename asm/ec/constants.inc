; SPDX-License-Identifier: MIT OR GPL-2.0-only
; A curve's constants, under one checksum.
;
; Both copies of a computation read the same constants, so a flipped bit in one would spoil both
; alike. A step therefore verifies them all after their last use, and before it publishes.

LINE_BYTES              equ 32          ; what one YMM register holds

%macro IN_CURVE_CONSTANTS 0
        section .rodata.rr_curve progbits alloc noexec nowrite align=64
%endmacro

IN_CURVE_CONSTANTS
curve_constants:
section .text

; The XOR of all the lines so far is constant_sum0 to 3, and the next word falls in constant_column.
%assign constant_column 0
%rep 4
  %assign constant_sum%[constant_column] 0
  %assign constant_column (constant_column + 1) % 4
%endrep

; WORDS: 64-bit constants, in the order in which they lie in memory.
%macro WORDS 1-*
        IN_CURVE_CONSTANTS
%rep %0
        dq      %1
  %assign constant_sum%[constant_column] constant_sum%[constant_column] ^ (%1)
  %assign constant_column (constant_column + 1) % 4
  %rotate 1
%endrep
        section .text
%endmacro

; TABLE: names the WORDS that follow, which start a line.
%macro TABLE 1
%rep (4 - constant_column) % 4
        WORDS   0
%endrep
        IN_CURVE_CONSTANTS
%1:
        section .text
%endmacro

; NUMBER name, limbs: a little-endian integer, written as a standard prints it, top limb first.
; Limbs that are left out are zero. LIMB_OF(name, i) is limb i, at assembly time.
%define LIMB_OF(number, i) number %+ _limb %+ i
%macro NUMBER 2-*
%xdefine %%name %1
        TABLE   %%name
%assign %%i 0
%rep LIMBS
  %if %%i < %0 - 1
    %rotate -1
    %assign %[%%name]_limb%[%%i] %1
  %else
    %assign %[%%name]_limb%[%%i] 0
  %endif
        WORDS   LIMB_OF(%%name, %%i)
  %assign %%i %%i + 1
%endrep
%endmacro

; RECUT_LIMB: sets recut_limb, at assembly time, to a limb of a NUMBER that is cut into shorter ones.
%macro RECUT_LIMB 3
%define %%number        %1
%assign %%bits          %2
%assign %%i             %3
%assign %%word          %%bits * %%i / 64
%assign %%shift         %%bits * %%i % 64
%assign %%next          %%word + 1
%assign recut_limb LIMB_OF(%%number, %%word) >> %%shift
%if %%shift && %%next < LIMBS
  %assign recut_limb recut_limb | LIMB_OF(%%number, %%next) << (64 - %%shift)
%endif
%assign recut_limb recut_limb & ((1 << %%bits) - 1)
%endmacro

; END_CONSTANTS: closes the list with its checksum, and defines verify_constants.
%macro END_CONSTANTS 0
        TABLE   constants_checksum
        IN_CURVE_CONSTANTS
        dq      constant_sum0, constant_sum1, constant_sum2, constant_sum3

; verify_constants: fails the step if a bit of these constants or of the shared blocks has flipped
;
; Register   Entry   Exit
; ymm0       -       public
ROUTINE verify_constants
        VERIFY_SHARED_BLOCKS
        vmovdqa ymm0, [constants_checksum]
%assign %%offset 0
%rep (constants_checksum - curve_constants) / LINE_BYTES
        vpxor   ymm0, ymm0, [curve_constants + %%offset]
  %assign %%offset %%offset + LINE_BYTES
%endrep
        vptest  ymm0, ymm0
        jnz     step_failed
        RETURN
END_ROUTINE
%endmacro
