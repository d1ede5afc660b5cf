; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The engine's registers, and how limbs move between them.
;
; A number is little-endian, in 64-bit limbs. Eight limbs are a strip, and a strip lives in one of:
;   - two consecutive YMM registers; macros take the number of the first
;   - the eight MM registers, named IN_MM
;   - the GPRs sum0-7, where the arithmetic happens

%assign IN_MM   -1
%assign NOTHING -2

%define sum0            r8
%define sum1            r9
%define sum2            r10
%define sum3            r11
%define sum4            r12
%define sum5            r13
%define sum6            r14
%define sum7            r15
%define multiplier      rdx
%define low             rax             ; a product's low half, or a limb in transit
%define retired         rcx             ; the limb that a row has finished

; A multiplicand's limbs in upper lanes take two moves to reach, so they are copied to these.
; factor7 is also `work`: routines that multiply keep that pointer on the stack.
%define factor2         rsi
%define factor3         rdi
%define factor6         rbp
%define factor7         rbx

%define lane            xmm4            ; an upper lane in transit
%define lane_ymm        ymm4

; The lower lane of operation_key holds what must outlive a pass, when no GPR is free.
%define notes           xmm15           ; bits 0-63: m_inv = -1/m mod 2^64
%assign NOTE_CARRY      2               ; dword: all ones if the sum overflowed its top strip
%assign NOTE_TOP        3               ; dword: the top of the last strip squared, or see read_window

; NAME_LIMB: makes limb_ymm and limb_xmm name the register that holds a limb.
%macro NAME_LIMB 2
%assign %%strip         %1
%assign %%i             %2
%assign %%register %%strip + %%i / 4
%xdefine limb_ymm ymm%[%%register]
%xdefine limb_xmm xmm%[%%register]
%endmacro

; NAME_STRIP: makes %1, with 0 and with 1 appended, name a strip's two registers.
%macro NAME_STRIP 2
%assign %%strip         %2
%assign %%second %%strip + 1
%xdefine %{1}0 ymm%[%%strip]
%xdefine %{1}1 ymm%[%%second]
%endmacro

; FROM_LANE: gpr = the even or odd limb of a lane, as i is.
%macro FROM_LANE 3
%define %%gpr           %1              ; out
%define %%lane          %2              ; in     xmm
%assign %%i             %3
%if %%i % 2
        vpextrq %%gpr, %%lane, 1
%else
        vmovq   %%gpr, %%lane
%endif
%endmacro

; READ_LIMB: gpr = limb i of a strip whose limbs are read in order. Touches no flags.
%macro READ_LIMB 4
%define %%gpr           %1              ; out
%assign %%strip         %2              ; in
%assign %%i             %3
%define %%fate          %4              ; "keep" the strip, or "consume" it, which is cheaper
%if %%strip == IN_MM
        movq    %%gpr, mm%[%%i]
%else
        NAME_LIMB %%strip, %%i
  %ifidn %%fate, keep
    %if %%i % 4 == 2
        vperm2i128 limb_ymm, limb_ymm, limb_ymm, 1
    %endif
        FROM_LANE %%gpr, limb_xmm, %%i
    %if %%i % 4 == 3
        vperm2i128 limb_ymm, limb_ymm, limb_ymm, 1
    %endif
  %else
    %if %%i % 4 == 2
        vextracti128 limb_xmm, limb_ymm, 1
    %endif
        FROM_LANE %%gpr, limb_xmm, %%i
  %endif
%endif
%endmacro

; WRITE_LIMB: limb i of a strip whose limbs are written in order = gpr. Uses `lane`; touches no flags.
%macro WRITE_LIMB 3
%assign %%strip         %1              ; out
%assign %%i             %2
%define %%gpr           %3              ; in
%if %%strip == IN_MM
        movq    mm%[%%i], %%gpr
%else
        NAME_LIMB %%strip, %%i
  %if %%i % 4 == 0
        vmovq   limb_xmm, %%gpr
  %elif %%i % 4 == 1
        vpinsrq limb_xmm, limb_xmm, %%gpr, 1
  %elif %%i % 4 == 2
        vmovq   lane, %%gpr
  %else
        vpinsrq lane, lane, %%gpr, 1
        vinserti128 limb_ymm, limb_ymm, lane, 1
  %endif
%endif
%endmacro

; FOR_SOME_LIMBS: invokes a macro for each of some limbs, with the limb's number first and then any
; further arguments.
%macro FOR_SOME_LIMBS 3-4+
%assign %%i             %1              ; the first limb
%assign %%count         %2              ; %3 is the macro
%rep %%count
  %if %0 == 3
        %3      %[%%i]
  %else
        %3      %[%%i], %4
  %endif
  %assign %%i %%i + 1
%endrep
%endmacro

%macro FOR_LIMBS 1+                     ; macro, further arguments
        FOR_SOME_LIMBS 0, 8, %1
%endmacro

; CLEAR_SUM: sum = 0. Leaves the flags dirty.
%macro CLEAR_SUM 0
        FOR_EACH ZERO, r8d, r9d, r10d, r11d, r12d, r13d, r14d, r15d
%endmacro

; LOAD_SUM: sum = strip. Touches no flags.
%macro LOAD_SUM 1
%assign %%strip         %1              ; in     consumed
%assign %%i 0
%rep 8
        READ_LIMB sum%[%%i], %%strip, %%i, consume
  %assign %%i %%i + 1
%endrep
%endmacro

; SAVE_SUM: strip = sum. Uses `lane`; touches no flags.
%macro SAVE_SUM 1
%assign %%strip         %1              ; out
%assign %%i 0
%rep 8
        WRITE_LIMB %%strip, %%i, sum%[%%i]
  %assign %%i %%i + 1
%endrep
%endmacro

; COMBINE_SUM: adds a strip to the sum, or subtracts it, through CF. Uses `low`.
%macro COMBINE_SUM 2
%define %%combine       %1              ; in     adc or sbb
%assign %%strip         %2              ; in     consumed
%assign %%i 0
%rep 8
        READ_LIMB low, %%strip, %%i, consume
        %%combine sum%[%%i], low
  %assign %%i %%i + 1
%endrep
%endmacro

; MOVE_STRIP: to = from
%macro MOVE_STRIP 2
%assign %%to            %1              ; out    strip
%assign %%from          %2              ; in     strip
        NAME_STRIP to, %%to
        NAME_STRIP from, %%from
        vmovdqa to0, from0
        vmovdqa to1, from1
%endmacro

; SPREAD_MASK: lane_ymm = a mask, in every limb.
%macro SPREAD_MASK 1
%define %%mask          %1              ; in     GPR, secret
        vmovq   lane, %%mask
        vpbroadcastq lane_ymm, lane
%endmacro

; MASK_STRIP: to = from & lane_ymm
%macro MASK_STRIP 2
%assign %%to            %1              ; out    strip
%assign %%from          %2              ; in     strip
        NAME_STRIP to, %%to
        NAME_STRIP from, %%from
        vpand   to0, from0, lane_ymm
        vpand   to1, from1, lane_ymm
%endmacro

; WRITE_NOTE: a dword of `notes` = eax. Uses `lane`.
%macro WRITE_NOTE 1
%assign %%note          %1              ; out    a NOTE_ constant
        vmovd   lane, eax
        vpbroadcastd lane, lane
        vpblendd operation_key, operation_key, lane_ymm, 1 << %%note
%endmacro

; SAVE_CARRY and RESTORE_CARRY move CF to and from `notes`, through eax.
%macro SAVE_CARRY 0
        sbb     eax, eax
        WRITE_NOTE NOTE_CARRY
%endmacro

%macro RESTORE_CARRY 0
        vpextrd eax, notes, NOTE_CARRY
        add     eax, eax
%endmacro
