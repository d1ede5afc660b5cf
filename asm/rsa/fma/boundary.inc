; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Where this engine meets the MULX engine, whose slots it borrows and whose numbers it converts.
;
; MULX's numbers have 64-bit limbs, and R = 2^PRIME_BITS. This engine's R is larger by a factor that
; the code calls the surplus.

; Offsets from `work`. These carry a number from one step to the next ...
fma_slot.table          equ slot.table
fma_slot.power          equ slot.power          ; two, which steps write by turns
fma_slot.modulus        equ slot.other_prime
; ... and these never do.
fma_slot.factor         equ slot.q_inverse
fma_slot.operand        equ slot.entry
fma_slot.spill          equ slot.wide

; Public variables, twinned and valid within a step, after MULX's.
struc fma_var, var.end
.factor                 resd 1                  ; the offset of the table, or of the other factor
.word                   resd 1                  ; which 64 bits of the exponent are in exponent_mm
.end:
endstruc

%if NUMBER_BYTES > SLOT_BYTES || fma_var.end > rr_work.prime_bytes
  %error "a number or the variables do not fit"
%endif

; A block on its way to or from MULX's strips, in registers that UNSEAL and SEAL leave alone.
NAME_REGISTERS transit, ymm10, ymm11, ymm12, ymm13, ymm14

; NAME_TRANSIT_LIMB i: where limb i of a block is, in transit_vector and transit_lane.
%macro NAME_TRANSIT_LIMB 1
%if %1 < FIRST_VECTOR_LIMB
  %assign %%r BLOCK_VECTORS
  %assign transit_lane %1
%else
  %assign %%r (%1 - FIRST_VECTOR_LIMB) % BLOCK_VECTORS
  %assign transit_lane (%1 - FIRST_VECTOR_LIMB) / BLOCK_VECTORS
%endif
%xdefine transit_vector transit_%[%%r]
%endmacro

; READ_WORD gpr, i: 64-bit limb i of MULX's slot at rsi. Limbs are read in order, from any first one.
%macro READ_WORD 2
%assign %%strip %2 / 8
%assign %%vector %2 / 4 % 2
%if %2 >= PRIME_BITS / 64
        xor     %1, %1
%else
  %if %%strip != unsealed_strip
        UNSEAL  [rsi + %%strip * sealed_size]
    %assign unsealed_strip %%strip
  %endif
        EXTRACT_LIMB %1, ymm%[%%vector], %2 % 4, ymm2
%endif
%endmacro

; IMPORT_BLOCK i: seals block i of the number in MULX's slot at rsi, at rdi. Uses rax, rdx, r8 and r9.
%macro IMPORT_BLOCK 1
        NAME_REGISTERS word, r8, r9
%assign unsealed_strip -1
%assign %%bit %1 * 4 * SEALED_VECTORS * LIMB_BITS
%assign %%next_word %%bit / 64
        READ_WORD word_1, %%next_word
%assign %%i 0
%rep 4 * SEALED_VECTORS
  %if %%bit / 64 == %%next_word
    %assign %%next_word %%next_word + 1
        ROTATE_NAMES word, 2
        READ_WORD word_1, %%next_word
  %endif
        mov     rdx, word_0
        shr     rdx, %%bit % 64
  %if %%bit % 64 > SPARE_BITS
        mov     rax, word_1
        shl     rax, 64 - %%bit % 64
        or      rdx, rax
  %endif
        and     rdx, [limb_masks]
        NAME_TRANSIT_LIMB %%i
        INSERT_LIMB transit_vector, transit_lane, rdx, ymm2
  %assign %%bit %%bit + LIMB_BITS
  %assign %%i %%i + 1
%endrep
        call    SIZED(seal_transit)
%endmacro

; EXPORT_LIMB i: appends limb i to the 64-bit limb in r8, and seals each strip as it fills.
%macro EXPORT_LIMB 1
%assign %%word %1 * LIMB_BITS / 64
%assign %%filled %1 * LIMB_BITS % 64
%if %%word < PRIME_BITS / 64
  %if %1 % (4 * SEALED_VECTORS) == 0
        call    SIZED(unseal_transit)
        add     rsi, sealed_block_size
  %endif
        NAME_TRANSIT_LIMB %1 % (4 * SEALED_VECTORS)
        EXTRACT_LIMB r9, transit_vector, transit_lane, ymm0
  %if %%filled == 0
        mov     r8, r9
  %else
        mov     rdx, r9
        shl     rdx, %%filled
        or      r8, rdx
  %endif
  %if %%filled + LIMB_BITS >= 64
    %assign %%vector OUTGOING + %%word / 4 % 2
        INSERT_LIMB ymm%[%%vector], %%word % 4, r8, ymm0
        shr     r9, 64 - %%filled
        mov     r8, r9
    %if %%word % 8 == 7
        SEAL    OUTGOING
    %endif
  %endif
%endif
%endmacro

; CONVERSIONS: defines these two for a size class. Each leaves every vector but the key dirty.
;
; import              the number at rdi = MULX's slot at rsi
; export_accumulator  MULX's slot at rdi = the accumulator mod 2^PRIME_BITS
%macro CONVERSIONS 0
ROUTINE SIZED(import)
        IMPORT_BLOCK 0
%if NUMBER_BLOCKS == 2
        add     rdi, sealed_block_size
        IMPORT_BLOCK 1
%endif
        RETURN
END_ROUTINE

ROUTINE SIZED(export_accumulator)
        mov     rsi, rdi
        lea     rdi, [work + fma_slot.operand]
        call    SIZED(store)
        mov     rdi, rsi
        lea     rsi, [work + fma_slot.operand]
%assign %%i 0
%rep NUMBER_LIMBS
        EXPORT_LIMB %[%%i]
  %assign %%i %%i + 1
%endrep
        RETURN
END_ROUTINE
%endmacro

; PLANT_SPILL ymm: the control for memory scans, beside MULX's own.
%macro PLANT_SPILL 1
%ifdef RR_PLANT_SPILL
        vmovdqa [work + slot.planted_spill + STRIP_BYTES], %1
%endif
%endmacro

; IMPORT_NUMBER to, from: on named slots.
%macro IMPORT_NUMBER 2
        lea     rdi, [work + %1]
        lea     rsi, [work + %2]
        call    SIZED(import)
%endmacro

; BEGIN_ARITHMETIC: takes over from MULX, whose modulus must be set. The step's exit restores MXCSR.
%macro BEGIN_ARITHMETIC 0
        ldmxcsr [toward_zero_mxcsr]
        BEGIN_COUNTERS
        vmovq   rdx, notes
        shl     rdx, SPARE_BITS
        movq    m_inv_mm, rdx
        call    SIZED(begin_arithmetic)
%endmacro
