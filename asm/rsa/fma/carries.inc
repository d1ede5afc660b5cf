; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Turns columns into limbs below 2^52, exactly and without a branch. ADD_PRODUCT's split fails
; for a limb that is larger.
;
; A lane holds consecutive columns, so carries first ripple along each lane. What leaves a lane joins
; the next lane's lowest limb. From there at most one bit can travel, and it leaves a lane only
; through limbs that are all ones. One addition of bit masks finds the lanes that receive it, and a
; second ripple finishes.

CONSTANTS
lane_numbers:           dq 0, 1, 2, 3, 4, 5, 6, 7
lane_ones:              times 4 dq 1

; RIPPLE block, scratch: leaves what is over in the last register.
%macro RIPPLE 2
%assign %%r 0
%rep BLOCK_VECTORS - 1
  %assign %%next %%r + 1
        vpsrlq  %2, %{1}_%[%%r], LIMB_BITS
        vpand   %{1}_%[%%r], %{1}_%[%%r], [limb_masks]
        vpaddq  %{1}_%[%%next], %{1}_%[%%next], %2
  %assign %%r %%next
%endrep
%xdefine last_vector %{1}_%[%%r]
%endmacro

; CARRY_ALONG_LANES block, carries: those = what leaves lanes 3, 0, 1 and 2, in that order.
%macro CARRY_ALONG_LANES 2
        RIPPLE  %1, %2
        vpsrlq  %2, last_vector, LIMB_BITS
        vpand   last_vector, last_vector, [limb_masks]
        vpermq  %2, %2, 10_01_00_11b
%endmacro

; CLASSIFY_LANES: a bit for each lane, once its lowest limb has had the carry from the lane below.
%macro CLASSIFY_LANES 5
%define %%generates     %2              ; out    r32: a bit leaves the lane
%define %%propagates    %3              ; out    r32: a bit leaves it if one enters
%define %%all_ones      %4              ; dirty  ymm
%define %%lowest        %5              ; dirty  ymm
        vpand   %%all_ones, %{1}_1, %{1}_2
%assign %%r 3
%rep BLOCK_VECTORS - 3
        vpand   %%all_ones, %%all_ones, %{1}_%[%%r]
  %assign %%r %%r + 1
%endrep
        vpcmpeqq %%all_ones, %%all_ones, [limb_masks]
        vpcmpgtq %%lowest, %{1}_0, [limb_masks]
        vpand   %%lowest, %%lowest, %%all_ones
        vmovmskpd %%generates, %%lowest
        vpcmpeqq %%lowest, %{1}_0, [limb_masks]
        vpand   %%lowest, %%lowest, %%all_ones
        vmovmskpd %%propagates, %%lowest
%endmacro

; LOOK_AHEAD ymm: every lane = a mask of the lanes that receive a bit.
; rax has the lanes that generate one, and rcx those that propagate.
%macro LOOK_AHEAD 1
%ifdef RR_PLANT_SHORT_LOOK_AHEAD        ; the control for the routines' tests
        xor     ecx, ecx
%endif
        lea     eax, [rcx + 2 * rax]
        xor     eax, ecx
        vmovd   XMM(%1), eax
        vpbroadcastq %1, XMM(%1)
%endmacro

; FINISH_CARRIES block, receivers, first lane, scratch
%macro FINISH_CARRIES 4
        vpsrlvq %4, %2, [lane_numbers + 8 * %3]
        vpand   %4, %4, [lane_ones]
        vpaddq  %{1}_0, %{1}_0, %4
        RIPPLE  %1, %4
        vpand   last_vector, last_vector, [limb_masks]
%endmacro
