; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The table of ec/comb.inc, with a row for each window, and ENTRY_LINES to an entry. The lowest window
; has FIRST_WINDOW_BITS, and the others WINDOW_BITS.

%assign LATER_ROWS      (64 * LIMBS - FIRST_WINDOW_BITS) / WINDOW_BITS
%define ROW_BYTES(bits) (LINE_BYTES * ((ENTRY_LINES << ((bits) - 1)) + 1))
BASE_TABLE ROW_BYTES(FIRST_WINDOW_BITS) + LATER_ROWS * ROW_BYTES(WINDOW_BITS)

%define digit_sign      spare6          ; all ones if the digit is negative

TABLE   entry_step
        WORDS   0x100000001, 0x100000001, 0x100000001, 0x100000001

; LOOK_UP: the table's entry for the size of the next digit
;
; The checksum is of the very loads that are chosen from. So a flip in the row fails the step
; whatever the digit is.
;
; Register           Entry    Exit
; mm0-5              secret   turned by one window
; row_offset         public   the next row's
; ymm2, ymm4, ymm6   -        the entry's lines, secret
; digit_sign         -        secret
; other ymm0-7       -        dirty
; rax, rcx, mm6      -        dirty
%macro LOOK_UP 1
%assign %%bits          %1
%assign %%entries       1 << (%%bits - 1)
%define %%line          ymm0
%define %%is_wanted     ymm1
%define %%wanted        ymm3
%define %%entry         ymm5
%define %%checksum      ymm7
%define %%row           rcx

        movq    rax, mm0
        mov     digit_sign, rax
        shl     digit_sign, 64 - %%bits
        sar     digit_sign, 63
        not     digit_sign
        xor     rax, digit_sign
        and     eax, %%entries - 1
        vmovd   XMM(%%wanted), eax
        vpbroadcastd %%wanted, XMM(%%wanted)

        TAKE_ROW %%row, ROW_BYTES(%%bits)
        vpxor   XMM(%%entry), XMM(%%entry), XMM(%%entry)
        vmovdqu %%checksum, [%%row + ROW_BYTES(%%bits) - LINE_BYTES]
%assign %%offset 0
%rep %%entries
  %if %%offset
        vpaddd  %%entry, %%entry, [entry_step]
  %endif
        vpcmpeqd %%is_wanted, %%entry, %%wanted
  %assign %%part 2
  %rep ENTRY_LINES
        vmovdqu %%line, [%%row + %%offset]
        vpxor   %%checksum, %%checksum, %%line
    %if %%offset < ENTRY_LINES * LINE_BYTES
        vpand   ymm%[%%part], %%line, %%is_wanted
    %else
        vpand   %%line, %%line, %%is_wanted
        vpor    ymm%[%%part], ymm%[%%part], %%line
    %endif
    %assign %%part %%part + 2
    %assign %%offset %%offset + LINE_BYTES
  %endrep
%endrep
        vptest  %%checksum, %%checksum
        jnz     step_failed

        vmovd   eax, XMM(%%wanted)
        or      eax, %%entries
        xor     rax, digit_sign
        TURN_DIGITS %%bits
%endmacro
