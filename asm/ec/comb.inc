; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Chooses the multiples of the base point G that add up to k * G, with no doubling.
;
; Let k' be k or k - order, whichever is odd, and c = (k' - 1 + R) / 2. Cut c into windows. One of w
; bits with the value v, starting at bit i, stands for the digit 2v + 1 - 2^w, and k' is the sum of the
; digits times 2^i. Every digit is odd, so none is zero. For each window the table has the entries
; (1, 3, ... 2^w - 1) * 2^i * G. They lie in rows, which end with the XOR of their lines. The table is
; public, and a look-up reads a whole row.
;
; c lies in mm0 upward. A look-up shifts a window out at the bottom, and shifts in at the top the
; window that it really used. So after the last, c is back in place unless a bit flipped on the way,
; and check_digits compares it with a second derivation of k.

; BASE_TABLE: includes the table, which must have that size.
%macro BASE_TABLE 1
TABLE_BYTES             equ %1
CONSTANTS
base_table:
        incbin  TABLE_FILE
  %if $ - base_table != TABLE_BYTES
    %error "make_tables.c has other windows"
  %endif
%endmacro

%define row_offset      mm7             ; of the next row

; RECODE: accumulator = c, from k < order in the accumulator.
%macro RECODE 0
        mov     rdx, acc0
        and     edx, 1
        dec     rdx                     ; all ones if k is even
        MASKED_CHAIN sub, sbb, order
        not     rdx
%assign %%i 0
%rep LIMBS - 1
  %assign %%next %%i + 1
        shrd    acc%[%%i], acc%[%%next], 1
  %assign %%i %%next
%endrep
        shrd    acc%[%%i], rdx, 1
%endmacro

; BEGIN_DIGITS: prepares the look-ups for the k in the accumulator, which it leaves dirty.
%macro BEGIN_DIGITS 0
        RECODE
%assign %%i 0
%rep LIMBS
        movq    mm%[%%i], acc%[%%i]
  %assign %%i %%i + 1
%endrep
        pxor    row_offset, row_offset
%endmacro

; check_digits: fails the step unless the look-ups used the digits of k
;
; Register      Entry                Exit
; accumulator   k, secret            dirty
; mm0-5         the digits as used   unchanged
ROUTINE check_digits
        RECODE
%assign digit_limb 0
%rep LIMBS
        movq    rdx, mm%[digit_limb]
        xor     acc%[digit_limb], rdx
  %assign digit_limb digit_limb + 1
%endrep
        TEST_ACCUMULATOR
        VERDICT jnz, step_failed
        RETURN
END_ROUTINE

; TAKE_ROW: points at the next row, and moves row_offset past it. Uses rax.
%macro TAKE_ROW 2
%define %%row           %1              ; out    GPR, public
%define %%bytes         %2
        movq    rax, row_offset
        cmp     rax, TABLE_BYTES - %%bytes
        ja      step_failed
        lea     %%row, [base_table]
        add     %%row, rax
        add     rax, %%bytes
        movq    row_offset, rax
%endmacro

; TURN_DIGITS: shifts some bits out of c, and as many in from the bottom of rax. Uses mm6.
%macro TURN_DIGITS 1
%assign %%bits          %1
%assign %%i 0
%rep LIMBS
  %assign %%next %%i + 1
  %if %%next < LIMBS
        movq    mm6, mm%[%%next]
  %else
        movq    mm6, rax
  %endif
        psllq   mm6, 64 - %%bits
        psrlq   mm%[%%i], %%bits
        pxor    mm%[%%i], mm6
  %assign %%i %%next
%endrep
%endmacro

; WHILE_WINDOWS_REMAIN: jumps to a label unless the last row has been read. Uses rax.
%macro WHILE_WINDOWS_REMAIN 1
        movq    rax, row_offset
        cmp     rax, TABLE_BYTES
        jb      %1
%endmacro
