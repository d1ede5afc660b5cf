; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The internal calling convention, and the marks that the leak checker reads.
;
; Inside a step, nothing is callee-saved but the two registers below: each routine's contract says
; what it leaves dirty. Dirty means secret; the step wipes it before it returns. Only public values
; go on the stack. Flags never carry anything across a call or a return, because the kernel's
; return thunks may change them. Unless its contract says otherwise, a routine leaks nothing
; through branches or addresses, and stores only public values and ciphertext. One that reads memory
; may end the step instead of returning; see twins.inc. A register that a contract does not list is
; untouched, but for the flags.

default rel

%define work            rbx             ; struct rr_work *
%define operation_key   ymm15           ; in the upper lane; the lower lane is the engine's
%define file_key        ymm14           ; from the start of a step until the engine reuses it

%ifdef RR_KERNEL
  %ifndef RR_NO_RETHUNK
    %define RR_RETHUNK
extern __x86_return_thunk
  %endif
%endif

%macro RETURN 0
%ifdef RR_RETHUNK
        jmp     __x86_return_thunk wrt ..plt
%else
        ret
  %ifdef RR_KERNEL
        int3                            ; stops straight-line speculation
  %endif
%endif
%endmacro

; ROUTINE ... END_ROUTINE: a local function, with the type and size that objtool needs.
%macro ROUTINE 1                        ; its name
        section .text
        align   16, int3
        static  %1:function (%1.end - %1)
%1:
%endmacro

; ENTRY_POINT ... END_ROUTINE: the same for a function that C calls.
%macro ENTRY_POINT 1                    ; its name
        section .text
        align   16, int3
        global  %1:function hidden (%1.end - %1)
%1:
        endbr64
%endmacro

%macro END_ROUTINE 0
.end:
%endmacro

; CONSTANTS: starts aligned read-only data.
%macro CONSTANTS 0
        section .rodata
        align   64, db 0
%endmacro

; SHARED_BLOCK [label,] low, high: 16 bytes of AES's and GCM's constants. Every copy of a computation
; reads the same ones, so they lie together under a checksum; see VERIFY_SHARED_BLOCKS.
%assign shared_sum_low 0
%assign shared_sum_high 0
%macro IN_SHARED_BLOCKS 0
        section .rodata.rr_shared progbits alloc noexec nowrite align=64
%endmacro

%macro SHARED_BLOCK 2-3
        IN_SHARED_BLOCKS
%if %0 == 3
%1:
  %rotate 1
%endif
        dq      %1, %2
%assign shared_sum_low shared_sum_low ^ (%1)
%assign shared_sum_high shared_sum_high ^ (%2)
%endmacro

IN_SHARED_BLOCKS
shared_blocks:

; VERDICT: a branch on secret flags whose outcome is public by decision.
%macro VERDICT 2
%define %%jump          %1              ; in     a conditional jump
%define %%target        %2              ; in     a label
%%rr_public_verdict:
        %%jump  %%target
%endmacro

; PUBLISH: a store of the nonce, or of a value that the passed checks have made public.
%macro PUBLISH 2
%define %%place         %1              ; out    memory
%define %%value         %2              ; in     xmm or ymm
%%rr_public_store:
        vmovdqu %%place, %%value
%endmacro

; What VPERM2I128 takes from its two sources.
LOWER_LANES             equ 0x20
UPPER_LANES             equ 0x31
SWAPPED_LANES           equ 0x01        ; of the first

; XMM(ymmN) is xmmN.
%define XMM(register) xmm_of_ %+ register
%assign vector_number 0
%rep 16
  %xdefine xmm_of_ymm%[vector_number] xmm%[vector_number]
  %assign vector_number vector_number + 1
%endrep

section .note.GNU-stack noalloc noexec nowrite progbits
section .rodata align=64
section .text align=64
