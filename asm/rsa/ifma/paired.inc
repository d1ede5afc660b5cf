; SPDX-License-Identifier: MIT OR GPL-2.0-only
; A squaring's products within a register, for the shape of four registers and 30 limbs.
;
; Call the lanes of A<r> x, and those of A<r + 2> y. Lane s of column 2r + 4t is owed both x[s] x[t]
; and y[s] y[t - 1]. Half of each is enough, since it is doubled with the cross products: x takes the
; lanes above t, y those below t - 1, and one multiplication serves both. The limbs' squares come
; after the doubling, eight at a time.

%assign ZERO_LANE 15                    ; y[7] is limb 30 or 31

CONSTANTS
ifma_lanes_of_x:        times 8 dq 0    ; read from t lanes before the ones
                        times 8 dq -1
ifma_row_factors:                       ; for each t, in lanes of x and then y
%assign counted 0
%rep 8 * 8
  %assign row counted / 8
                        dq counted % 8 > row ? row : counted % 8 < row - 1 ? 8 + row - 1 : ZERO_LANE
  %assign counted counted + 1
%endrep
%undef row
ifma_square_factors:    dq 0, 8, 1, 9, 2, 10, 3, 11                     ; t = 0
                        dq ZERO_LANE, 4, 12, 5, 13, 6, 14, 7            ; t = 7

; PICK_LIMBS: FACTOR<number> = the lanes of x and y that a table names
%macro PICK_LIMBS 3
%assign %%number        %1
%assign %%column        %2
%define %%table         %3
  %assign %%x %%column % 4 / 2
  %assign %%y %%x + 2
        TAKE_NUMBERED FACTOR, %%number
        vmovdqa64 FACTOR%[%%number], [%%table]
        vpermi2q FACTOR%[%%number], A%[%%x], A%[%%y]
%endmacro

; PAIRED_TERMS: adds to a column its products of two different lanes of one register. An even column
; has their low halves, and the next their high ones.
%macro PAIRED_TERMS 1
%assign %%column        %1
  %assign %%t %%column / 4
  %assign %%x %%column % 4 / 2
  %assign %%y %%x + 2
  %if %%t < 8 && %%column % 2 == 0
        PICK_LIMBS 0, %%column, ifma_row_factors + VECTOR_BYTES * %%t
        TAKE_NUMBERED FACTOR, 1
        vmovdqu64 FACTOR1, [ifma_lanes_of_x + VECTOR_BYTES - 8 * %%t]
        vpternlogq FACTOR1, A%[%%x], A%[%%y], TERN_X & TERN_Y | ~TERN_X & TERN_Z
        ADD_PRODUCT l, %%column, FACTOR0, FACTOR1
  %elif %%t < 8
        ADD_PRODUCT h, %%column, FACTOR0, FACTOR1
        RELEASE FACTOR0, FACTOR1
  %endif
%endmacro

; LIMB_SQUARES: the same for the products of a lane with itself
%macro LIMB_SQUARES 1
%assign %%column        %1
  %assign %%t %%column / 4
  %if (%%t == 0 || %%t == 7) && %%column % 2 == 0
        PICK_LIMBS 2, %%column, ifma_square_factors + VECTOR_BYTES * (%%t / 7)
        ADD_PRODUCT l, %%column, FACTOR2, FACTOR2
  %elif %%t == 0 || %%t == 7
        ADD_PRODUCT h, %%column, FACTOR2, FACTOR2
        RELEASE FACTOR2
  %endif
%endmacro
