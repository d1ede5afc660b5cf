; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The engine's number format, and how limbs move between registers.
;
; A number is little-endian, in limbs of 52 bits. A block is a run of limbs, strided over a few YMM
; registers: with n of them, limb i is in register i mod n, lane i / n. Dropping a block's lowest limb
; then shifts one register, and renames the others at assembly time.
;
; A factor's limbs are doubles. A sum's limbs, called columns, are integers that may exceed 52 bits.
; What is sealed is integers too, but for some blocks that serve only as factors.
;
; Macros take a block by its name: `sum` stands for the registers sum_0, sum_1 and so on, of which
; there are BLOCK_VECTORS. Each size class names two scratch registers, `digit` and `half`.

LIMB_BITS               equ 52
LIMB_MASK               equ (1 << LIMB_BITS) - 1
HALF_LIMB               equ 1 << LIMB_BITS - 1
SPARE_BITS              equ 64 - LIMB_BITS

; The exponent fields of 2^52 and 2^104. Under them, a mantissa counts ones and 2^52s.
LOW_EXPONENT            equ 1023 + LIMB_BITS
HIGH_EXPONENT           equ 1023 + 2 * LIMB_BITS

; What outlives the arithmetic's routines. mm0-3 are the size class's own.
%define counter_mm      mm4             ; public: counter.entry and .step in 16 bits each, then .serial
%define exponent_mm     mm5             ; the 64 bits of the exponent in which the next window starts
%define index_mm        mm6             ; 32 bits for the window, and so the table's entry to multiply
                                        ; by; then the 32 bits of the exponent above exponent_mm
%define m_inv_mm        mm7             ; -1/m mod 2^52, shifted left by SPARE_BITS

CONSTANTS
limb_masks:             times 4 dq LIMB_MASK
two_to_52:              times 4 dq LOW_EXPONENT << LIMB_BITS
; Every exception is masked and every flag already set, so no operand can change MXCSR. A step's exit
; restores the caller's value, also when the step is abandoned.
toward_zero_mxcsr:      dd 0x7fbf

; NAME_REGISTERS name, register...: defines name_0, name_1 and so on.
%macro NAME_REGISTERS 2-*
%assign %%count %0 - 1
%assign %%i 0
%define %%name %1
%rep %%count
  %rotate 1
  %xdefine %[%%name]_%[%%i] %1
  %assign %%i %%i + 1
%endrep
%endmacro

; ROTATE_NAMES name, count: name_0 becomes the last of them, and each of the others moves down.
%macro ROTATE_NAMES 2
%xdefine %%first %{1}_0
%assign %%i 0
%rep %2 - 1
  %assign %%next %%i + 1
  %xdefine %{1}_%[%%i] %{1}_%[%%next]
  %assign %%i %%next
%endrep
%xdefine %{1}_%[%%i] %%first
%endmacro

; FOR_VECTORS macro, block...: invokes the macro or instruction on each register of up to three blocks.
%macro FOR_VECTORS 2-4
%assign %%r 0
%rep BLOCK_VECTORS
  %if %0 == 2
        %1      %{2}_%[%%r]
  %elif %0 == 3
        %1      %{2}_%[%%r], %{3}_%[%%r]
  %else
        %1      %{2}_%[%%r], %{3}_%[%%r], %{4}_%[%%r]
  %endif
  %assign %%r %%r + 1
%endrep
%endmacro

%macro ZERO_VECTOR 1
        vpxor   XMM(%1), XMM(%1), XMM(%1)
%endmacro

; SWAP_VECTORS two registers: uses `half`.
%macro SWAP_VECTORS 2
        vmovdqa half, %1
        vmovdqa %1, %2
        vmovdqa %2, half
%endmacro

; TO_DOUBLES to, from: converts four limbs, each below 2^52, exactly.
%macro TO_DOUBLES 2
        vpor    %1, %2, [two_to_52]
        vsubpd  %1, %1, [two_to_52]
%endmacro

; INSERT_LIMB: one lane of a register = a GPR.
%macro INSERT_LIMB 4
%define %%vector        %1              ; inout  ymm
%assign %%lane          %2
%define %%gpr           %3              ; in
%define %%scratch       %4              ; dirty  ymm
        vmovq   XMM(%%scratch), %%gpr
%if %%lane
        vpbroadcastq %%scratch, XMM(%%scratch)
%endif
        vpblendd %%vector, %%vector, %%scratch, 11b << 2 * %%lane
%endmacro

; EXTRACT_LIMB: a GPR = one lane of a register.
%macro EXTRACT_LIMB 4
%define %%gpr           %1              ; out
%define %%vector        %2              ; in     ymm
%assign %%lane          %3
%define %%scratch       %4              ; dirty  ymm
%if %%lane < 2
        FROM_LANE %%gpr, XMM(%%vector), %%lane
%else
        vextracti128 XMM(%%scratch), %%vector, 1
        FROM_LANE %%gpr, XMM(%%scratch), %%lane
%endif
%endmacro

; TO_GPRS name, ymm: the four GPRs of that name = the lanes of the register, which is left dirty.
%macro TO_GPRS 2
        vmovq   %{1}_0, XMM(%2)
        vpextrq %{1}_1, XMM(%2), 1
        vextracti128 XMM(%2), %2, 1
        vmovq   %{1}_2, XMM(%2)
        vpextrq %{1}_3, XMM(%2), 1
%endmacro

; FROM_GPRS ymm, name, scratch: the reverse.
%macro FROM_GPRS 3
        vmovq   XMM(%1), %{2}_0
        vmovq   XMM(%3), %{2}_2
        vpinsrq XMM(%1), XMM(%1), %{2}_1, 1
        vpinsrq XMM(%3), XMM(%3), %{2}_3, 1
        vinserti128 %1, %1, XMM(%3), 1
%endmacro

; SHIFT_DOWN ymm, source: moves each lane down by one, and the source's lowest in at the top. Without
; a source that is a zero. Uses `half`.
%macro SHIFT_DOWN 1-2
%if %0 == 1
        vextracti128 XMM(half), %1, 1
%else
        vperm2i128 half, %1, %2, 0x21
%endif
        vpalignr %1, half, %1, 8
%endmacro
