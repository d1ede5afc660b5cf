; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The routines that every engine shares, and the one way into and out of a step.
;
; An algorithm's own step.inc includes common/layout.inc, defines these, and then includes this file:
;
; READ_SIZE_CLASS       A macro that sets eax to the size class of the unauthenticated key at rdi,
;                       made to fit rr_work whatever that key holds. It may use ecx.
; KEY_PUBLIC_BYTES(k)   For the size class in the 64-bit register k, as expressions that LEA takes:
; KEY_SECRET_BYTES(k)   the sealed key's associated data and its ciphertext, in whole blocks;
; INPUT_BYTES(k)        and the part of rr_work.input that the nonce depends on, in whole blocks.
; GENERATING_JOB        Optional: a job whose key has no tag yet. Its first step ends in choose_salt.
; REST_OF_FIRST_STEP    Optional: a routine that goes on once the tag has passed and there is a nonce.

%include "common/convention.inc"
%include "common/twins.inc"
%include "common/aes.inc"
%include "common/master_key.inc"
%include "common/keystream.inc"
%include "common/key_file.inc"
%include "common/first_step.inc"
%include "common/release.inc"

SHARED_BLOCK shared_checksum, shared_sum_low, shared_sum_high

; VERIFY_SHARED_BLOCKS: fails the step if a bit of them has flipped. Leaves xmm0 public.
;
; Every step begins with this, so a flip that lasts fails the next step at the latest.
%macro VERIFY_SHARED_BLOCKS 0
        vmovdqa xmm0, [shared_checksum]
%assign %%offset 0
%rep (shared_checksum - shared_blocks) / BLOCK_BYTES
        vpxor   xmm0, xmm0, [shared_blocks + %%offset]
  %assign %%offset %%offset + BLOCK_BYTES
%endrep
        vptest  xmm0, xmm0
        jnz     step_failed
%endmacro

; FOR_EACH: applies a one-operand instruction or macro to each of the other arguments.
%macro FOR_EACH 2-*
%xdefine %%instruction %1
%rep %0 - 1
  %rotate 1
        %%instruction %1
%endrep
%endmacro

%macro ZERO 1
%define %%register      %1              ; out    32-bit GPR
        xor     %%register, %%register
%endmacro

; WIPE_MM: zeroes mm0-7, and leaves the MMX state. EMMS alone would leave the registers' contents.
%macro WIPE_MM 0
%assign %%i 0
%rep 8
        pxor    mm%[%%i], mm%[%%i]
  %assign %%i %%i + 1
%endrep
        emms
%endmacro

; WIPE_AVX512: zeroes what VZEROALL misses.
%macro WIPE_AVX512 0
%assign %%i 0
%rep 16
  %assign %%number 16 + %%i
        vpxorq  zmm%[%%number], zmm%[%%number], zmm%[%%number]
  %if %%i < 8
        kxorw   k%[%%i], k%[%%i], k%[%%i]
  %endif
  %assign %%i %%i + 1
%endrep
%endmacro

; On some Intel CPUs, certain operands delay a vector multiplication by a cycle unless MXCSR holds
; this value. Intel calls that MXCSR configuration dependent timing, and asks for the fences.
CONSTANTS
steady_mxcsr:           dd 0x1fbf

%macro PUSH_AND_STEADY_MXCSR 0
        sub     rsp, 8
        stmxcsr [rsp]
        ldmxcsr [steady_mxcsr]
        lfence
%endmacro

%macro POP_MXCSR 0
        lfence
        ldmxcsr [rsp]
        add     rsp, 8
%endmacro

%macro SAVE_CALLER_REGISTERS 0
        FOR_EACH push, rbx, rbp, r12, r13, r14, r15
%endmacro

%macro RESTORE_CALLER_REGISTERS 0
        FOR_EACH pop, r15, r14, r13, r12, rbp, rbx
%endmacro

; STEP_FUNCTION: defines rr_NAME_step, an rr_step_function, with rr_NAME_exit_offset.
%macro STEP_FUNCTION 3
%define %%name          %1
%define %%wipe          %2              ; a macro that zeroes the engine's registers beyond ymm0-15
%define %%run_phase     %3              ; a macro that jumps to the step whose number less one is in eax

; run_step: the step that rr_work.step names
;
; Register     Entry            Exit
; rdi          the sealed key   dirty
; eax          -                the outcome
; all others   -                dirty
ROUTINE run_step
        VERIFY_SHARED_BLOCKS
        RECALL  eax, rr_work.step       ; core keeps its own count in the twin
        test    eax, eax
        jz      first_step
        call    derive_keys
        cmp     eax, RR_MORE
        je      .run_phase
        RETURN
.run_phase:
        RECALL  eax, rr_work.step
        dec     eax
        %%run_phase
END_ROUTINE

ENTRY_POINT rr_%1_step
        SAVE_CALLER_REGISTERS
        PUSH_AND_STEADY_MXCSR
        mov     work, rsi
        PUSH_WORK
        push    STACK_MARK
        mov     [work + rr_work.step], edx
        mov     [work + rr_work.frame], rsp
        call    run_step
.exit:                                  ; an abandoned step resumes here, with only rsp and eax set
        vzeroall
        %%wipe
        FOR_EACH ZERO, ebx, ecx, edx, esi, edi, ebp, r8d, r9d, r10d, r11d, r12d, r13d, r14d, r15d
        mov     [rsp], rcx              ; a stale mark could mislead a later step
        ELECT_WORK rsp + 8, rcx
        mov     qword [work + rr_work.frame], 0
        add     rsp, 8 + WORK_COPIES_BYTES
        POP_MXCSR
        RESTORE_CALLER_REGISTERS
        RETURN
END_ROUTINE

CONSTANTS
        global  rr_%1_exit_offset:data hidden 4
rr_%1_exit_offset:
        dd      rr_%1_step.exit - rr_%1_step
%endmacro
