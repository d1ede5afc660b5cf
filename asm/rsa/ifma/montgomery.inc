; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Montgomery multiplication and squaring, with R = 2^(52 LIMBS), as macros. See registers.inc and
; columns.inc.
;
; Round j drops column j of the product. A textbook round would multiply that column by M_INV before
; it could start on M. Here the dropped limb u is put back two columns higher as u * N instead, which
; is u / 2^104 mod M, so a round waits for no multiplication of the round before. Only the last two
; rounds are textbook ones, to bring the sum back down to the length of M.
;
; The product runs ahead of the rounds, so that its multiplications delay none of theirs. An IFMA
; takes four cycles and one or two can start in each, so REGS running sums alone would leave gaps.
;
; Bound: N 2^104 = 1 + k M with k < 2^104. So all but the last two rounds add k M times a number
; below R / 2^104, which is below R M, and the last two add less than R M too. The result is below
; A B / R + 2M. Since R >= 2^16 M, factors below 3M give a product below 3M, and nothing is subtracted
; until the end. That holds for any odd M from 3 up, so a short prime is no special case. A column
; receives at most four terms below 2^52 in each of at most 40 rounds, so it stays below 2^60.

%define LEAD (9 - REGS)                 ; in stages: nine columns and a limb fill SUM and T

; MULTIPLY_STAGE: adds A * (limb j of B), which starts a new column
%macro MULTIPLY_STAGE 1-3
%assign %%j             %1
  %if %0 == 1
    %assign %%register %%j % REGS
    %assign %%lane %%j / REGS
  %else
%assign %%register      %2              ; where the limb is, if B is not strided
%assign %%lane          %3
  %endif
        TAKE    %%limb
        BROADCAST_LANE %%limb, B%[%%register], %%lane
        BEGIN_COLUMNS %%j + REGS
        ADD_ROW %%j, A, %%limb
        RELEASE %%limb
%endmacro

; SQUARE_TERMS: adds to a column the products of A's limbs with the later registers of A (CROSS), or
; with their own (OWN). A limb has a register from its first product to its last.
%assign OWN 0
%assign CROSS 1
%macro SQUARE_TERMS 2
%assign %%column        %1
%assign %%kind          %2              ; OWN or CROSS
  %assign %%limb %%column - REGS
  %rep REGS + 1
    %if %%limb >= 0 && %%limb < LIMBS
      %assign %%own %%limb % REGS
      %assign %%first %%own + %%kind
      %assign %%last %%kind == CROSS ? REGS - 1 : %%own
      %assign %%low %%column - %%limb   ; the register whose product has its low half here
      %assign %%high %%low - 1
      %if %%low >= %%first && %%low <= %%last
        %if %%low == %%own + PAIRED
        TAKE_NUMBERED LIMB, %%limb
        BROADCAST_LANE LIMB%[%%limb], A%[%%own], %%limb / REGS
        %endif
        ADD_PRODUCT l, %%column, A%[%%low], LIMB%[%%limb]
      %endif
      %if %%high >= %%first && %%high <= %%last
        ADD_PRODUCT h, %%column, A%[%%high], LIMB%[%%limb]
        %if %%high == REGS - 1
        RELEASE LIMB%[%%limb]
        %endif
      %endif
    %endif
    %assign %%limb %%limb + 1
  %endrep
%endmacro

; A loose number is a + g, where a is its limbs and g the bits that its lanes owe. Its square has
; 2 a g + g g on top of a a. Each bit of g makes a mask, under which a and g are added to the columns.
; None is needed before column REGS, so a square does not wait for the carries between lanes.

; OWED_TERMS: adds to a column its part of a * g. Trims A on the way, and keeps the mask in k4.
%macro OWED_TERMS 1
%assign %%column        %1
  %assign %%lane %%column / REGS
  %assign %%register %%column % REGS
  %assign %%top REGS - 1
  %if %%column == REGS
        TAKE_NUMBERED OWED, 0                           ; g
        vpsrlq  OWED0, A%[%%top], LIMB_BITS
        LANES_UP OWED0, OWED0
  %endif
  %if %%lane > 0 && %%lane < LANES
    %if %%register == 0
        TAKE    %%bit
        BROADCAST_LANE %%bit, OWED0, %%lane
        vptestmq k4, %%bit, %%bit
        RELEASE %%bit
    %endif
    %if %%lane == 1
        vpandq  A%[%%register], A%[%%register], [ifma_limb_mask]{1to8}
    %endif
        vpaddq  COLUMN%[%%column]{k4}, COLUMN%[%%column], A%[%%register]
  %endif
%endmacro

; OWED_SQUARE: then its part of g * g
%macro OWED_SQUARE 1
%assign %%column        %1
  %assign %%lane %%column / REGS
  %if %%lane > 0 && %%lane < LANES && %%column % REGS == 0
        vpaddq  COLUMN%[%%column]{k4}, COLUMN%[%%column], OWED0
    %if %%lane == LANES - 1
        RELEASE OWED0
    %endif
  %endif
%endmacro

; SQUARE_COLUMN: begins the next column, as that of A * A. A cross product stands for two.
%macro SQUARE_COLUMN 0
  %assign %%column next_column
        BEGIN_COLUMNS %%column
        SQUARE_TERMS %%column, CROSS
  %if PAIRED
        PAIRED_TERMS %%column
  %endif
  %if LOOSE
        OWED_TERMS %%column
  %endif
  %if %%column > 0 || PAIRED
        vpaddq  COLUMN%[%%column], COLUMN%[%%column], COLUMN%[%%column]
  %endif
  %if LOOSE
        OWED_SQUARE %%column
  %endif
  %if PAIRED
        LIMB_SQUARES %%column
  %else
        SQUARE_TERMS %%column, OWN
  %endif
%endmacro

; SQUARE_STAGE: goes by whole columns, and one further than MULTIPLY_STAGE, since B is in the pool
%macro SQUARE_STAGE 1
%assign %%j             %1
  %if %%j == 0
        EACH_REGISTER RELEASE B_r
    %rep REGS + 1
        SQUARE_COLUMN
    %endrep
  %endif
  %if next_column < LIMBS + REGS
        SQUARE_COLUMN
  %endif
%endmacro

; ROUND: drops the lowest column, and puts its limb back as a multiple of N
%macro ROUND 0
  %assign %%j lowest_column
  %assign %%next %%j + 1
        JOIN_COLUMN %%j
        TAKE    %%limb
        CARRY   COLUMN%[%%next], COLUMN%[%%j], %%limb
        BROADCAST_LANE %%limb, COLUMN%[%%j], 0
        DROP_COLUMN
        ADD_ROW %%j + 2, N, %%limb
        RELEASE %%limb
%endmacro

; LAST_ROUNDS: adds the multiple of M that clears the two lowest columns, and drops the first. Both
; limbs of the quotient come from the columns as they are now, so neither waits for the other.
;
; The second column's higher lanes belong to the top column. RIPPLE wants that a lane higher, so
; they stay, and the rest of the top column comes up to them.
%macro LAST_ROUNDS 0
%define %%low           A0              ; the product is complete, so A is free
%define %%high          A1
%define %%spare         A2
%define %%rest          A3              ; a second sum, for %%high and then for %%second
  %assign %%j lowest_column
  %assign %%next %%j + 1
  %assign %%top LIMBS + REGS - 1
  %assign %%top_register REGS - 1
  %xdefine %%first COLUMN%[%%j]
  %xdefine %%second COLUMN%[%%next]
        JOIN_COLUMN %%j
        JOIN_COLUMN %%next
        CARRY   %%second, %%first, %%spare
        FOR_EACH CLEAR, %%low, %%high, %%rest
        vpmadd52luq %%low, %%first, M_INV
        BROADCAST_LANE %%low, %%low, 0
        vpmadd52huq %%high, %%first, M_INV
        vpsrldq %%spare, M_INV, 8
        vpmadd52luq %%rest, %%first, %%spare
        vpmadd52luq %%high, %%second, M_INV
        vpaddq  %%high, %%high, %%rest
        BROADCAST_LANE %%high, %%high, 0
        DROP_COLUMN

        ; The dropped lane would have carried 0 or 1 more. With that, the next comes to a multiple of
        ; 2^52, so a 1 gives the right carry out of it either way.
        vpbroadcastq %%rest, [ifma_one]
        valignq %%rest{ABOVE_LOWEST_LANE}, COLUMN%[%%top], COLUMN%[%%top], 7

        LANES_DOWN %%spare, M0                          ; the low halves, less the dropped one
        vpmadd52huq %%rest, M0, %%low
        ADD_ROW %%j, M, %%low, 1
        ADD_PRODUCT l, %%j + REGS, %%spare, %%low

        LANES_UP %%spare, M%[%%top_register]            ; the top column's high halves
        vpmadd52huq %%rest, %%spare, %%high
        ADD_ROW %%next, M, %%high
        vpaddq  %%second, %%second, %%rest
  %rep REGS
        JOIN_COLUMN lowest_split
  %endrep
%endmacro

; MONTGOMERY: A = (SUM + A * B) / R mod M, loose until SETTLE. For a square, A stands for B and is
; loose at first too, and B is left dirty. Leaves SUM, T and k4 dirty.
%macro MONTGOMERY 1-2 0
%define %%STAGE         %1              ; the macro that adds the product's part for one limb
%assign %%in_sum        %2              ; REGS, or 0 to take SUM for zero
        START_COLUMNS %%in_sum
  %assign %%j 0
  %rep LEAD + LIMBS - 2
    %if %%j >= LEAD
        ROUND
    %endif
    %if %%j < LIMBS
        %%STAGE %%j
    %endif
    %assign %%j %%j + 1
  %endrep
        LAST_ROUNDS
        RIPPLE  LIMBS, COLUMN%[lowest_column]
%endmacro
