; SPDX-License-Identifier: MIT OR GPL-2.0-only
; A curve's arithmetic on numbers that are not secret. arithmetic_test.cpp lists the routines in the
; same order. rr_work.input holds a and b, 64 bytes apart, and rr_work.output gets the result.

%define probe_b         element3

; PROBE: the next routine. It finds a in the accumulator and in ymm0-1, and leaves the result in the
; accumulator.
%assign probe_number 0
%macro PROBE 1+
        cmp     dword [work + rr_work.step], probe_number
        jne     %%other
        %1
        jmp     .done
%%other:
%assign probe_number probe_number + 1
%endmacro

%macro BY_FIELD 1+
        %1
        FIELD_NORMALISE
%endmacro

%macro SQUARE 0
        KEEP    element1
        FIELD_TIMES_INLINE element1
%endmacro

%macro BASE_MULTIPLE 1
        call    multiply_base
        LOAD    %1
%endmacro

%macro PROBE_FUNCTION 1
ENTRY_POINT rr_%1_probe
        SAVE_CALLER_REGISTERS
        mov     work, rdi
        push    STACK_MARK
        call    run_probe
        pop     rcx
        vzeroall
        WIPE_MM
        RESTORE_CALLER_REGISTERS
        RETURN
END_ROUTINE

ROUTINE run_probe
        vmovdqu LOW(probe_b), [work + rr_work.input + STRIP_BYTES]
        vmovdqu TOP(probe_b), [work + rr_work.input + STRIP_BYTES + TOP_OFFSET]
  %assign %%i 0
  %rep LIMBS
        mov     acc%[%%i], [work + rr_work.input + 8 * %%i]
    %assign %%i %%i + 1
  %endrep
        vmovdqu ymm0, [work + rr_work.input]
        vmovdqu ymm1, [work + rr_work.input + LINE_BYTES]
        PROBE   BY_FIELD FIELD_TIMES probe_b
        PROBE   BY_FIELD FIELD_MINUS probe_b
        PROBE   call invert_in_field
        PROBE   SCALAR_TIMES probe_b
        PROBE   SCALAR_PLUS probe_b
        PROBE   SCALAR_MINUS probe_b
        PROBE   call reduce_strip
        PROBE   BASE_MULTIPLE point_x
        PROBE   BASE_MULTIPLE point_y
  %if PUBLIC_NUMBERS == 2
        PROBE   call invert_scalar
        PROBE   SQUARE
  %else
        PROBE   BY_FIELD FIELD_PLUS probe_b
  %endif
.done:
  %assign %%i 0
  %rep LIMBS
        mov     [work + rr_work.output + 8 * %%i], acc%[%%i]
    %assign %%i %%i + 1
  %endrep
        mov     eax, RR_DONE
        RETURN
END_ROUTINE
%endmacro
