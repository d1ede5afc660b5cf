; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The column sums of a multiplication, and the pool that lends them registers at assembly time.
;
; COLUMN<c> names the register of column c, which has columns c + REGS, c + 2 REGS, ... in its higher
; lanes. When column c is dropped, those lanes move down and become REST<c + REGS>, a second sum for
; that column. Two sums halve the chain of multiplications that a column waits for, so they stay
; apart until a round needs the column or the pool needs a register.
;
; Columns from lowest_column up to next_column have a register. Those from lowest_split up to
; lowest_column + REGS have two.

; START_COLUMNS: the pool is SUM, T, and the registers that the shape leaves over, less the lowest
; columns if they start in SUM
%macro START_COLUMNS 1
%assign %%in_sum        %1              ; how many do
  %assign free_registers 0
  %assign lowest_column 0
  %assign lowest_split REGS
  %assign next_column %%in_sum
  %assign %%k 0
  %rep MAX_REGS
        RELEASE T%[%%k]
    %if %%k < %%in_sum
      %xdefine COLUMN%[%%k] SUM%[%%k]
    %else
        RELEASE SUM%[%%k]
    %endif
    %if %%k >= REGS
        RELEASE A%[%%k], B%[%%k], M%[%%k], N%[%%k]
    %endif
    %assign %%k %%k + 1
  %endrep
%endmacro

; RELEASE: gives registers to the pool
%macro RELEASE 1-*
  %rep %0
    %assign free_registers free_registers | 1 << number_of_%[%1]
    %rotate 1
  %endrep
%endmacro

; TAKE: gives each new name a register from the pool
%macro TAKE 1-*
  %rep %0
    %if free_registers == 0 && lowest_split < lowest_column + REGS
        JOIN_COLUMN lowest_split
    %elif free_registers == 0
      %error "the pool has no register left"
    %endif
    %assign %%number __?ilog2f?__(free_registers)
    %assign free_registers free_registers ^ 1 << %%number
    %xdefine %1 zmm%[%%number]
    %rotate 1
  %endrep
%endmacro

; TAKE_NUMBERED: the same for a name that ends in a number, and may have had a register before
%macro TAKE_NUMBERED 2
%define %%name          %1
%assign %%number        %2
        TAKE    %%register
  %xdefine %[%%name]%[%%number] %%register
%endmacro

; BEGIN_COLUMNS: each column up to this one gets a register, if it has none yet
%macro BEGIN_COLUMNS 1
%assign %%last          %1
  %rep %%last + 1 - next_column
        TAKE_NUMBERED COLUMN, next_column
        CLEAR   COLUMN%[next_column]
    %assign next_column next_column + 1
  %endrep
%endmacro

; JOIN_COLUMN: if this is the lowest column that has two sums, adds them
%macro JOIN_COLUMN 1
%assign %%column        %1
  %if %%column == lowest_split && %%column < lowest_column + REGS
        vpaddq  COLUMN%[%%column], COLUMN%[%%column], REST%[%%column]
        RELEASE REST%[%%column]
    %assign lowest_split lowest_split + 1
  %endif
%endmacro

; DROP_COLUMN: forgets the lowest lane of the lowest column
%macro DROP_COLUMN 0
  %assign %%later lowest_column + REGS
  %xdefine REST%[%%later] COLUMN%[lowest_column]
        LANES_DOWN REST%[%%later], REST%[%%later]
  %assign lowest_column lowest_column + 1
%endmacro

; ADD_PRODUCT: column += half of the product x * y. Low halves go to its second sum, if it has one.
%macro ADD_PRODUCT 4
%define %%half          %1              ; l for the low 52 bits, h for the high
%assign %%column        %2
%define %%x             %3              ; in     zmm
%define %%y             %4              ; in     zmm
  %xdefine %%sum COLUMN%[%%column]
  %ifidn %%half, l
    %if %%column >= lowest_split && %%column < lowest_column + REGS
      %xdefine %%sum REST%[%%column]
    %endif
  %endif
        vpmadd52%[%%half]uq %%sum, %%x, %%y
%endmacro

; ADD_ROW: adds a limb times a number, from that column up
%macro ADD_ROW 3-4 0
%assign %%column        %1
%define %%number        %2              ; in     the name of its registers
%define %%limb          %3              ; in     zmm
%assign %%k             %4              ; how many of its registers to pass over
  %rep REGS - %%k
        ADD_PRODUCT l, %%column + %%k, %[%%number]%[%%k], %%limb
        ADD_PRODUCT h, %%column + %%k + 1, %[%%number]%[%%k], %%limb
    %assign %%k %%k + 1
  %endrep
%endmacro

; CARRY: next += column >> 52, in each number's lowest lane
%macro CARRY 3
%define %%next          %1              ; inout  zmm
%define %%column        %2              ; in     zmm
%define %%scratch       %3              ; dirty  zmm
        vpsrlq  %%scratch{LOWEST_LANE}{z}, %%column, LIMB_BITS
        vpaddq  %%next, %%next, %%scratch
%endmacro
