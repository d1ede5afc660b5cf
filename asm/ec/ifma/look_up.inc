; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The table of ec/comb.inc, with four windows to a row: each of the four points sums every fourth
; window. An entry is ENTRY_PAIRS pairs, with a point for each window. The windows of the lowest row
; have FIRST_WINDOW_BITS, and the others WINDOW_BITS.

%assign LATER_ROWS      (64 * LIMBS / 4 - FIRST_WINDOW_BITS) / WINDOW_BITS
%define ROW_BYTES(bits) (ZMM_BYTES * ((ENTRY_PAIRS * PAIR_LIMBS << ((bits) - 1)) + 1))
BASE_TABLE ROW_BYTES(FIRST_WINDOW_BITS) + LATER_ROWS * ROW_BYTES(WINDOW_BITS)

%define negative_digits k2              ; in both halves

TABLE   small_numbers
%assign small_number 0
%rep 1 << WINDOW_BITS
        WORDS   small_number
  %assign small_number small_number + 1
%endrep
%define SMALL(number)   [small_numbers + 8 * (number)]{1to8}

; WINDOW_STARTS: where each lane's window starts, for windows of some bits.
%macro WINDOW_STARTS 1
        TABLE   window_starts_%[%1]
        WORDS   0, %1, 2 * %1, 3 * %1, 0, %1, 2 * %1, 3 * %1
%endmacro
        WINDOW_STARTS WINDOW_BITS
%if FIRST_WINDOW_BITS != WINDOW_BITS
        WINDOW_STARTS FIRST_WINDOW_BITS
%endif

; These are in a pair that is free from LOOK_UP until RECORD_DIGITS.
%define wanted_entries  PART(look_up_pair, 0)
%define row_checksum    PART(look_up_pair, 1)

; COMPLEMENT_IF_NEGATIVE: the lowest bits of a register. A secret must not mask a load. Uses zmm1.
%macro COMPLEMENT_IF_NEGATIVE 2
%define %%windows       %1              ; inout  zmm
%define %%bits          %2
        vpxorq  zmm1, %%windows, SMALL((1 << %%bits) - 1)
        vmovdqa64 %%windows{negative_digits}, zmm1
%endmacro

; LOOK_UP: the entries for the sizes of the next four digits, in pair0 upward
;
; The checksum is of the very loads that are chosen from, and no load is masked.
;
; Register           Entry    Exit
; mm0                secret   unchanged
; row_offset         public   the next row's
; the entry's pairs  -        secret, carried, below p
; negative_digits    -        secret
; wanted_entries     -        secret
; k3, rax, rcx       -        dirty
%macro LOOK_UP 1
%assign %%bits          %1
%assign %%entries       1 << (%%bits - 1)
%define %%is_wanted     k3
%define %%row           rcx

        movq    rax, mm0
        vpbroadcastq wanted_entries, rax
        vpsrlvq wanted_entries, wanted_entries, [window_starts_%[%%bits]]
        vptestnmq negative_digits, wanted_entries, SMALL(%%entries)
        COMPLEMENT_IF_NEGATIVE wanted_entries, %%bits
        vpandq  wanted_entries, wanted_entries, SMALL(%%entries - 1)

        TAKE_ROW %%row, ROW_BYTES(%%bits)
        vmovdqu64 row_checksum, [%%row + ROW_BYTES(%%bits) - ZMM_BYTES]
%assign %%line 0
%rep %%entries * ENTRY_PAIRS * PAIR_LIMBS
  %assign %%entry %%line / (ENTRY_PAIRS * PAIR_LIMBS)
  %assign %%place 2 + %%line % (ENTRY_PAIRS * PAIR_LIMBS)
  %assign %%loaded %%line % 2
        vmovdqu64 zmm%[%%loaded], [%%row + ZMM_BYTES * %%line]
  %if %%entry == 0
        vmovdqa64 zmm%[%%place], zmm%[%%loaded]
  %else
    %if %%place == 2
        vpcmpuq %%is_wanted, wanted_entries, SMALL(%%entry), 0  ; equal
    %endif
        vmovdqa64 zmm%[%%place]{%%is_wanted}, zmm%[%%loaded]
  %endif
  %if %%loaded
        vpternlogq row_checksum, zmm0, zmm1, 0x96               ; the XOR of all three
  %endif
  %assign %%line %%line + 1
%endrep
        vptestmq %%is_wanted, row_checksum, row_checksum
        kortestw %%is_wanted, %%is_wanted
        jnz     step_failed
%endmacro

; RECORD_DIGITS: turns c by the windows that the upper half really used. Uses rax and mm6.
;
; One flipped bit of negative_digits can negate a point, so this must follow the mask's last use.
%macro RECORD_DIGITS 1
%assign %%bits          %1
%assign %%entries       1 << (%%bits - 1)
        vporq   zmm0, wanted_entries, SMALL(%%entries)
        COMPLEMENT_IF_NEGATIVE zmm0, %%bits
        vpsllvq zmm0, zmm0, [window_starts_%[%%bits]]
        vextracti64x4 ymm0, zmm0, 1
        vextracti128 xmm1, ymm0, 1
        vpor    xmm0, xmm0, xmm1
        vpsrldq xmm1, xmm0, 8
        vpor    xmm0, xmm0, xmm1
        vmovq   rax, xmm0
        TURN_DIGITS 4 * %%bits
%endmacro
