; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Names the registers, and moves numbers between them. A number has LIMBS limbs of 64 bits: 4 or 6.
;
; A number rests in an ELEMENT, which is two vector registers, and is worked on in the ACCUMULATOR,
; which is LIMBS general ones. So a formula reads like a calculator's keys:
;
;       LOAD    a
;       FIELD_TIMES b
;       FIELD_MINUS c
;       KEEP    d                       ; d = a * b - c
;
; A SOURCE is an element, or the name of a NUMBER. Every macro that works on the accumulator may leave
; these dirty, and touches no other register: the spare ones, r12-r13, rdx, ymm0-1 and mm6.

NUMBER_BYTES            equ 8 * LIMBS
%assign TOP_LIMB        LIMBS - 1

%define acc0            r8
%define acc1            r9
%define acc2            r10
%define acc3            r11
%define acc4            r12             ; with four limbs, these two are spare as well
%define acc5            r13

%define spare0          rax
%define spare1          rcx
%define spare2          rsi
%define spare3          rdi
%define spare4          rbp
%define spare5          r14
%define spare6          r15

; An element goes by its first register. LOW() is the part with all but the top two limbs, and TOP()
; the part with those. AES leaves element3 to element5 alone, and element6 shares the step's keys.
%define LOW(element)    low_of_ %+ element
%define TOP(element)    top_of_ %+ element
TOP_OFFSET              equ NUMBER_BYTES - 16

%assign element_number -1
%rep 8
  %assign first_register 2 * element_number + 2
  %assign second_register first_register + 1
  %if element_number >= 0
    %xdefine element%[element_number] ymm%[first_register]
  %endif
  %if LIMBS == 4
    %xdefine low_of_ymm%[first_register] xmm%[first_register]
  %else
    %xdefine low_of_ymm%[first_register] ymm%[first_register]
  %endif
  %xdefine top_of_ymm%[first_register] xmm%[second_register]
  %assign element_number element_number + 1
%endrep
%define transit         ymm0            ; shaped like an element, but nothing rests there

; FETCH_LIMB: register = a limb of the source. Ask for limb 2 before limb 3. Touches no flags.
%macro FETCH_LIMB 3
%define %%register      %1              ; out    GPR
%xdefine %%source       %2              ; in     a source
%assign %%i             %3
%ifndef top_of_%[%%source]
        mov     %%register, [%%source + 8 * %%i]
%else
  %if %%i >= LIMBS - 2
    %define %%pair TOP(%%source)
  %elif %%i < 2
    %define %%pair XMM(%%source)
  %else
    %define %%pair xmm0
    %if %%i == 2
        vextracti128 xmm0, %%source, 1
    %endif
  %endif
  %if %%i % 2
        vpextrq %%register, %%pair, 1
  %else
        vmovq   %%register, %%pair
  %endif
%endif
%endmacro

; LOAD: accumulator = source
%macro LOAD 1
%assign %%i 0
%rep LIMBS
        FETCH_LIMB acc%[%%i], %1, %%i
  %assign %%i %%i + 1
%endrep
%endmacro

%macro JOIN_LIMBS 3
%define %%pair          %1              ; out    xmm
%define %%lower         %2              ; in     GPR
%define %%upper         %3              ; in     GPR
        vmovq   %%pair, %%lower
        vpinsrq %%pair, %%pair, %%upper, 1
%endmacro

; KEEP: element = accumulator, which is unchanged
%macro KEEP 1
        JOIN_LIMBS XMM(%1), acc0, acc1
%if LIMBS == 4
        JOIN_LIMBS TOP(%1), acc2, acc3
%else
        JOIN_LIMBS xmm1, acc2, acc3
        vinserti128 %1, %1, xmm1, 1
        JOIN_LIMBS TOP(%1), acc4, acc5
%endif
%endmacro

; COPY: element = source
%macro COPY 2
%xdefine %%element      %1
%xdefine %%source       %2
%ifdef top_of_%[%%source]
        vmovdqa LOW(%%element), LOW(%%source)
        vmovdqa TOP(%%element), TOP(%%source)
%else
        vmovdqa LOW(%%element), [%%source]
        vmovdqa TOP(%%element), [%%source + TOP_OFFSET]
%endif
%endmacro

; SPLIT_LINE: element = the 256-bit number in a YMM register, which may be the element's first.
%macro SPLIT_LINE 2
%xdefine %%element      %1              ; out
%xdefine %%line         %2              ; in     ymm; not the element's second
%if LIMBS == 4
        vextracti128 TOP(%%element), %%line, 1
%else
        vpxor   TOP(%%element), TOP(%%element), TOP(%%element)
%endif
%ifnidn %%element, %%line
        vmovdqa %%element, %%line
%endif
%endmacro

; SPLIT_STRIP: element = the number at the start of the strip in ymm0-1.
%macro SPLIT_STRIP 1
%if LIMBS == 4
        SPLIT_LINE %1, ymm0
%else
        COPY    %1, transit
%endif
%endmacro

; CHAIN first, rest, source: applies one instruction to the accumulator's lowest limb and the
; source's, and another to each further pair, with the carry passing between them.
%macro CHAIN 3
%xdefine %%instruction  %1
%xdefine %%source       %3
%assign %%i 0
%rep LIMBS
  %ifdef top_of_%[%%source]
        FETCH_LIMB rdx, %%source, %%i
        %%instruction acc%[%%i], rdx
  %else
        %%instruction acc%[%%i], [%%source + 8 * %%i]
  %endif
  %xdefine %%instruction %2
  %assign %%i %%i + 1
%endrep
%endmacro

; TEST_ACCUMULATOR: sets the zero flag if it is zero.
%macro TEST_ACCUMULATOR 0
        mov     rdx, acc0
%assign %%i 1
%rep LIMBS - 1
        or      rdx, acc%[%%i]
  %assign %%i %%i + 1
%endrep
%endmacro

; REQUIRE_EQUAL: fails the step unless the accumulator, which it leaves dirty, equals the source.
%macro REQUIRE_EQUAL 1
        CHAIN   xor, xor, %1
        TEST_ACCUMULATOR
        VERDICT jnz, step_failed
%endmacro

; REQUIRE_NONZERO: fails the step if the accumulator is zero.
%macro REQUIRE_NONZERO 0
        TEST_ACCUMULATOR
        VERDICT jz, step_failed
%endmacro
