; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Turns column sums into limbs, exactly for all inputs and without a branch.
;
; A lane holds REGS consecutive limbs. Its top column first hands its upper bits to the next lane,
; which leaves at most one more bit to carry there. RIPPLE finishes each lane without that bit, and
; SETTLE with it. Then one addition of masks finds which lanes receive it, and picks.

; CARRY_ALONG: limb k = column k + the carry from the limb below, for each limb of a lane but the first
%macro CARRY_ALONG 2
%define %%limbs         %1              ; inout  the name of their registers: A or COLUMN
%define %%scratch       %2              ; dirty  zmm
  %assign %%below 0
  %rep REGS - 1
    %assign %%k %%below + 1
        vpsrlq  %%scratch, %[%%limbs]%[%%below], LIMB_BITS
        vpaddq  %[%%limbs]%[%%k], COLUMN%[%%k], %%scratch
    %assign %%below %%k
  %endrep
%endmacro

; RIPPLE: A = REGS columns, as a loose number, mod 2^(52 REGS LANES). The top column counts only in
; its top lane; its others come a lane higher in `raised`, whose lowest lane carries into the number.
; Leaves the columns and the pool dirty.
%macro RIPPLE 2
%assign %%first         %1              ; the number of the lowest column
%xdefine %%raised       %2              ; dirty  zmm
  %assign %%k 0
  %rep REGS
    %assign %%column %%first + %%k
    %xdefine COLUMN%[%%k] COLUMN%[%%column]
    %assign %%k %%k + 1
  %endrep
  %assign %%top REGS - 1
        TAKE    %%mask, %%carry
        vpbroadcastq %%mask, [ifma_limb_mask]
        vpsrlq  %%carry, %%raised, LIMB_BITS
        vpandq  %%raised, %%raised, %%mask
        valignq COLUMN%[%%top]{BELOW_TOP_LANE}, %%raised, %%raised, 1
        vpaddq  A0, COLUMN0, %%carry
        CARRY_ALONG A, %%raised
  %xdefine ripple_mask %%mask
  %xdefine ripple_carry %%carry
  %xdefine ripple_scratch %%raised
%endmacro

; SETTLE: straight after RIPPLE, carries between A's lanes. Leaves k4-k6 dirty.
%macro SETTLE 0
  %assign %%top REGS - 1
        vpbroadcastq ripple_scratch, [ifma_one]
        vpaddq  COLUMN0, COLUMN0, ripple_scratch
        vpaddq  COLUMN0, COLUMN0, ripple_carry
        CARRY_ALONG COLUMN, ripple_scratch
        vpcmpuq k4{BELOW_TOP_LANE}, A%[%%top], ripple_mask, CMP_GT
        vpcmpuq k5{BELOW_TOP_LANE}, COLUMN%[%%top], ripple_mask, CMP_GT
        kaddw   k6, k4, k5                              ; its bits carry as the lanes do
        kxorw   k4, k4, k5
        kxorw   k4, k4, k6                              ; the lanes that receive a carry
        EACH_REGISTER vmovdqa64 A_r{k4}, COLUMN_r
%endmacro
