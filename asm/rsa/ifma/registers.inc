; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The IFMA engine's number format and register names.
;
; A number is a series of 52-bit limbs, strided over REGS registers: limb i is in register
; i mod REGS, lane i / REGS. Dropping the lowest limb therefore moves one register down by a lane
; and renames the others. With WAYS = 2, lanes 0-3 hold a number that belongs to p and lanes 4-7
; one that belongs to q, and every routine works on both at once.
;
; IFMA ignores bits 52-63 of a factor, so a limb may carry junk there. A number without junk is
; "trimmed"; only a trimmed number may be added to or compared. A "loose" number has no junk in its
; top register, where bit 52 is instead a carry that the lane still owes the next. In a shape
; without LOOSE, the word means nothing.
;
; Every vector and mask register may be secret. No general register or flag ever is.

%assign LIMB_BITS 52
%assign MAX_REGS 5
%assign VECTOR_BYTES 64

; NAME_REGISTERS: name0, name1, ... = zmm<first>, zmm<first + 1>, ...
%macro NAME_REGISTERS 3
%define %%name          %1
%assign %%first         %2
%assign %%count         %3
  %assign %%i 0
  %rep %%count
    %assign %%number %%first + %%i
    %xdefine %[%%name]%[%%i] zmm%[%%number]
    %assign %%i %%i + 1
  %endrep
%endmacro

; B, SUM and T do not survive a call into asm/common.
NAME_REGISTERS B, 0, MAX_REGS           ; the second factor
NAME_REGISTERS SUM, 5, MAX_REGS         ; column sums; keystream
NAME_REGISTERS T, 10, 5                 ; scratch
NAME_REGISTERS RAW, 8, 4                ; 256 little-endian bytes; overlaps SUM3 to T1
%define KEYS zmm15                      ; operation_key, with the file key above it; or spread
NAME_REGISTERS A, 16, MAX_REGS          ; the first factor and the result
NAME_REGISTERS M, 21, MAX_REGS          ; the prime, trimmed
NAME_REGISTERS N, 26, MAX_REGS          ; 1/2^104 mod M
%define M_INV zmm31                     ; two lowest lanes: -1/M mod 2^104; top: an exponent digit

; low_zmm<i> is xmm<i>, and number_of_zmm<i> is i.
%assign low_number 0
%rep 32
  %xdefine low_zmm%[low_number] xmm%[low_number]
  %assign number_of_zmm%[low_number] low_number
  %assign low_number low_number + 1
%endrep

; Public values that last for a step; see ENTER_PHASE.
%define prime           r12d            ; 0 for p and 1 for q, or 0 for both if WAYS = 2
%define this_step       r11d
%define table_step      r13d            ; the step that wrote the prime's table

; Public lane masks, which SET_LANE_MASKS makes once per step. k0 and k4-k7 are scratch.
%define LOWEST_LANE k1                  ; of each number
%define BELOW_TOP_LANE k2
%define ABOVE_LOWEST_LANE k3

; Truth tables for vpternlogq x, y, z.
%assign TERN_X 0xf0
%assign TERN_Y 0xcc
%assign TERN_Z 0xaa

; Comparisons for vpcmpuq.
%assign CMP_EQ 0
%assign CMP_LT 1
%assign CMP_LE 2
%assign CMP_GT 6

; EACH_REGISTER: repeats an instruction for r = 0 .. REGS - 1, with A_r for A0, A1, ... and so on.
%macro EACH_REGISTER 1+ ; the instruction
  %assign r 0
  %rep REGS
    %xdefine A_r A%[r]
    %xdefine B_r B%[r]
    %xdefine M_r M%[r]
    %xdefine N_r N%[r]
    %xdefine SUM_r SUM%[r]
    %xdefine COLUMN_r COLUMN%[r]
        %1
    %assign r r + 1
  %endrep
  ; A name that is still defined would be expanded before the next call.
  %undef r
  %undef A_r
  %undef B_r
  %undef M_r
  %undef N_r
  %undef SUM_r
  %undef COLUMN_r
%endmacro

%macro CLEAR 1
%define %%register      %1              ; out    zmm
        vpxorq  %%register, %%register, %%register
%endmacro

; SET_LANE_MASKS: makes LOWEST_LANE, BELOW_TOP_LANE and ABOVE_LOWEST_LANE. Uses eax.
%macro SET_LANE_MASKS 0
        mov     eax, LOWEST_LANES
        kmovw   LOWEST_LANE, eax
        mov     eax, 0xff ^ (LOWEST_LANES << (LANES - 1))
        kmovw   BELOW_TOP_LANE, eax
        mov     eax, 0xff ^ LOWEST_LANES
        kmovw   ABOVE_LOWEST_LANE, eax
%endmacro

; BROADCAST_LANE: every lane of each number in `to` = that number's `lane` in `from`
%macro BROADCAST_LANE 3
%define %%to            %1              ; out    zmm
%define %%from          %2              ; in     zmm; another, unless the lane is 0
%assign %%lane          %3
  %if number_of_%[%%to] == number_of_%[%%from] && %%lane != 0
    %error "BROADCAST_LANE needs two registers"
  %elif WAYS == 2
        vpermq  %%to, %%from, %%lane * 0x55
  %elif %%lane == 0
        vpbroadcastq %%to, low_%[%%from]
  %else
        vpbroadcastq %%to, [ifma_counting + 8 * %%lane]
        vpermq  %%to, %%to, %%from
  %endif
%endmacro

; LANES_DOWN, LANES_UP: move each number's lanes by one; a zero comes in.
%macro LANES_DOWN 2
%define %%to            %1              ; out    zmm
%define %%from          %2              ; in     zmm
        valignq %%to{BELOW_TOP_LANE}{z}, %%from, %%from, 1
%endmacro

%macro LANES_UP 2
%define %%to            %1              ; out    zmm
%define %%from          %2              ; in     zmm
        valignq %%to{ABOVE_LOWEST_LANE}{z}, %%from, %%from, 7
%endmacro

; DROP_LIMB: number >>= 52. Leaves T0 dirty.
%macro DROP_LIMB 1
%define %%number        %1              ; inout  the name of its registers: B or SUM
        LANES_DOWN T0, %[%%number]0
  %assign %%this 0
  %rep REGS - 1
    %assign %%next %%this + 1
        vmovdqa64 %[%%number]%[%%this], %[%%number]%[%%next]
    %assign %%this %%next
  %endrep
        vmovdqa64 %[%%number]%[%%this], T0
%endmacro

; POWER_OF_TWO: number = 2^exponent. Uses rax and k4.
%macro POWER_OF_TWO 2
%define %%number        %1              ; out    the name of its registers: A or B
%assign %%exponent      %2
  %assign %%limb %%exponent / LIMB_BITS
  %assign %%register %%limb % REGS
  %assign %%k 0
  %rep REGS
    %if %%k != %%register
        CLEAR   %[%%number]%[%%k]
    %endif
    %assign %%k %%k + 1
  %endrep
        mov     eax, LOWEST_LANES << (%%limb / REGS)
        kmovw   k4, eax
        mov     rax, 1 << (%%exponent % LIMB_BITS)
        vpbroadcastq %[%%number]%[%%register]{k4}{z}, rax
%endmacro

; FAIL_UNLESS_ZERO: ends the step if a public difference is not zero. Uses k4 and the flags.
%macro FAIL_UNLESS_ZERO 1
%define %%difference    %1              ; in     zmm, public
        vptestmq k4, %%difference, %%difference
        kortestw k4, k4
        jnz     step_failed
%endmacro

; RECALL_ZMM: as RECALL_VECTOR. Uses k4 and the flags.
%macro RECALL_ZMM 3
%define %%value         %1              ; out    zmm
%define %%offset        %2              ; in     from `work`; may include a register
%define %%scratch       %3              ; dirty  zmm
        vmovdqu64 %%value, [work + %%offset]
        vpxorq  %%scratch, %%value, [work + %%offset + TWIN]
        FAIL_UNLESS_ZERO %%scratch
%endmacro

; TRIM_A: clears the junk above A's limbs. Leaves T0 dirty.
%macro TRIM_A 0
        vpbroadcastq T0, [ifma_limb_mask]
        EACH_REGISTER vpandq A_r, A_r, T0
%endmacro
