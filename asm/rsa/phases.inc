; SPDX-License-Identifier: MIT OR GPL-2.0-only
; An engine's table of phases. A phase is a run of steps that do the same job. Each line of the table
; becomes both the code that sends a step to its routine, and a row that C reads by name.
;
;       SIZE_CLASS 1024, 64, 16, 1
;       PHASE   "table", table_step, PRIME_P
;       PHASE   "windows", window_step, PRIME_P, 5
;       ...
;       END_SIZE_CLASS
;
; The tag's check comes before every table, and the release after. A phase's routine may dirty any
; register, and returns the step's outcome in eax. It is entered with:
;
; Register        Entry
; eax             which of the phase's steps this is, from 0
; ecx             its prime: 0 for p, or for both at once; 1 for q
; work            the working state
; operation_key   secret
; file_key        secret

%macro IN_PHASE_TABLE 0
        section .rodata.rr_phases progbits alloc noexec nowrite align=4
%endmacro

IN_PHASE_TABLE
size_classes:
section .text

%macro PHASE_ROW 4
%define %%name          %1
%define %%prime         %2
%define %%steps         %3
%define %%bits_of_e     %4
        IN_PHASE_TABLE
        istruc  rr_phase
        at      rr_phase.name, db %%name, 0
        at      rr_phase.steps, dw %%steps
        at      rr_phase.prime, db %%prime
        at      rr_phase.bits_of_e, db %%bits_of_e
        iend
        section .text
%endmacro

; SIZE_CLASS: starts the table for one size class. The classes come smallest first.
%macro SIZE_CLASS 4
%assign %%prime_bits    %1
%assign %%limb_bits     %2
%assign %%limbs         %3
%assign %%primes_at_once %4
        IN_PHASE_TABLE
size_class_%[%%prime_bits]:
        dw      %%prime_bits / 8, %%limb_bits, %%limbs, %%primes_at_once
%xdefine open_size_class size_class_%[%%prime_bits]
        PHASE_ROW "tag", PRIME_BOTH, 1, 0
ROUTINE schedule_%[%%prime_bits]
%endmacro

%macro END_SIZE_CLASS 0
        jmp     release_result
END_ROUTINE
        PHASE_ROW "release", PRIME_BOTH, 1, 0
        IN_PHASE_TABLE
        times   open_size_class + rr_size_class_size - $ db 0
        section .text
%endmacro

; PHASE: a phase of a fixed number of steps. eax counts from its first step, and then from its end.
%macro PHASE 3-4 1
%define %%name          %1
%define %%routine       %2
%define %%prime         %3              ; a PRIME_ constant
%define %%steps         %4
        PHASE_ROW %%name, %%prime, %%steps, 0
        mov     ecx, (%%prime) == PRIME_Q
        cmp     eax, %%steps
        jb      %%routine
        sub     eax, %%steps
%endmacro

; PHASE_OVER_E: a phase that takes the bits of e below its top one, a fixed number to a step.
; Leaves public values in rdx and rsi.
%macro PHASE_OVER_E 4
%define %%name          %1
%define %%routine       %2
%define %%prime         %3              ; a PRIME_ constant
%define %%bits_of_e     %4
        PHASE_ROW %%name, %%prime, 0, %%bits_of_e
        mov     esi, eax
        call    exponent_bits
        add     eax, %%bits_of_e - 2
        xor     edx, edx
        mov     ecx, %%bits_of_e
        div     ecx
        mov     edx, eax                ; the phase's steps
        mov     eax, esi
        mov     ecx, (%%prime) == PRIME_Q
        cmp     eax, edx
        jb      %%routine
        sub     eax, edx
%endmacro

; RUN_PHASE: jumps to the routine of the step whose number less one is in eax. Uses ecx.
%macro RUN_PHASE 0
        RECALL  ecx, rr_work.prime_bytes
        cmp     ecx, 1536 / 8
        jb      schedule_1024
        je      schedule_1536
        jmp     schedule_2048
%endmacro
