; SPDX-License-Identifier: MIT OR GPL-2.0-only
; How a step notices a flipped bit in memory.
;
; Whatever a step reads back, it compares with a redundant copy as it reads it, and a mismatch ends
; the step. Only ciphertext and public values are compared. So whether an operation survives a flip
; never depends on a secret, as it would if the result's check were left to notice.
;
; Each field of rr_work before `twins` has its copy, its twin, TWIN bytes further on. Slots are
; larger, and carry a checksum instead; that is each engine's job.
; The checksum is an XOR of blocks, so any odd number of flips shows. The window table is verified
; for every entry, whichever the exponent chooses. Counters for AES are made from verified values
; alone, so no flip in memory can repeat one. docs/faults.md lists what is not covered.

TWIN                    equ rr_work.twins

; Lies just above the return address of a step's outermost call. No other word of a step's stack
; may have this value, so a routine writes every word that it takes.
STACK_MARK              equ 0x6b72616d

; step_failed: ends the step with RR_FAULT
;
; Context   jumped to, at any depth of calls; objtool allows that only with nothing pushed
;
; Register   Entry      Exit
; rsp        any depth  as after the step's outermost call
; eax        -          RR_FAULT
ROUTINE step_failed
        mov     rax, rsp
        jmp     .look
.next_word:
        add     rax, 8
.look:
        cmp     qword [rax + 8], STACK_MARK
        jne     .next_word
        mov     rsp, rax
        mov     eax, RR_FAULT
        RETURN
END_ROUTINE

; REMEMBER: stores a public value and its twin. Touches no flags.
%macro REMEMBER 2
%define %%offset        %1              ; in     from `work`; may include a register
%define %%value         %2              ; in     a GPR, or a constant with its size: "dword 0"
        mov     [work + %%offset], %%value
        mov     [work + %%offset + TWIN], %%value
%endmacro

; RECALL: loads a value, and fails the step if its twin differs. Leaves the flags dirty.
%macro RECALL 2
%define %%value         %1              ; out    GPR
%define %%offset        %2              ; in     from `work`; may include another register
        mov     %%value, [work + %%offset]
        cmp     %%value, [work + %%offset + TWIN]
        jne     step_failed
%endmacro

; REMEMBER_VECTOR: REMEMBER for a vector.
%macro REMEMBER_VECTOR 2
%define %%offset        %1              ; in     from `work`; may include a register
%define %%value         %2              ; in     xmm or ymm; public, or ciphertext
        vmovdqu [work + %%offset], %%value
        vmovdqu [work + %%offset + TWIN], %%value
%endmacro

; RECALL_VECTOR: RECALL for a vector.
%macro RECALL_VECTOR 3
%define %%value         %1              ; out    xmm or ymm
%define %%offset        %2              ; in     from `work`; may include a register
%define %%scratch       %3              ; dirty  the same width
        vmovdqu %%value, [work + %%offset]
        vpxor   %%scratch, %%value, [work + %%offset + TWIN]
        vptest  %%scratch, %%scratch
        jnz     step_failed
%endmacro

; PUSH_WORK: saves `work`. The exit needs it even after a flip, so there are three copies to vote.
WORK_COPIES_BYTES       equ 3 * 8
%macro PUSH_WORK 0
        times 3 push work
%endmacro

; ELECT_WORK: work = the value that most of the copies have. Leaves the flags dirty.
%macro ELECT_WORK 2
%define %%copies        %1              ; in     their address
%define %%scratch       %2              ; out    64-bit GPR, public
        mov     work, [%%copies + 16]   ; the first pushed, which objtool wants restored
        mov     %%scratch, [%%copies]
        cmp     %%scratch, [%%copies + 8]
        cmove   work, %%scratch
%endmacro

; POP_WORK: undoes PUSH_WORK. Leaves the flags dirty.
%macro POP_WORK 1
%define %%scratch       %1              ; out    64-bit GPR, public
        ELECT_WORK rsp, %%scratch
        add     rsp, WORK_COPIES_BYTES
%endmacro
