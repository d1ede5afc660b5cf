; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Montgomery arithmetic for primes over 1024 bits. Included once for each such size class.
;
; A number is two blocks. The registers hold three, so the factors, the modulus and part of the sum
; wait in sealed blocks. Between routines the accumulator is integers, its lower block in `queue` and
; its upper in `window`. shape.inc has the routines' contracts. The products are in by_phases.inc for
; blocks of four registers, and in by_blocks.inc for those of five.
;
; Register        Name            Holds
; ymm0-4          x               a block that was unsealed, or keystream
; ymm5-9          window
; ymm10-13        queue           with r8-r11, `parked`, if a block is five registers
; ymm14           digit
; ymm15 or ymm9   half            with five registers to a block, the operation key has no register

%assign SEALED_VECTORS          BLOCK_VECTORS
%assign BLOCK_LIMBS             4 * BLOCK_VECTORS
%assign FIRST_VECTOR_LIMB       0
%assign CROWDED                 BLOCK_VECTORS == 5
%assign KEYS_IN_GPRS            CROWDED
%assign SEALS_IN_HALVES         !CROWDED && %isndef(FMA_VAES)

%define digit           ymm14
%if CROWDED
  %define half          ymm15
  %assign KEY_IN_LANE   NO_KEY
  %assign KEY_IN_MM0    1
  %assign KEY_IN_MM2    3
%else
  %define half          ymm9
  %assign KEY_IN_LANE   2
  %assign KEY_IN_MM0    4
  %assign KEY_IN_MM2    NO_KEY
%endif

NAME_REGISTERS x, ymm0, ymm1, ymm2, ymm3, ymm4
NAME_REGISTERS window, ymm5, ymm6, ymm7, ymm8, ymm9
NAME_REGISTERS queue, ymm10, ymm11, ymm12, ymm13, digit
NAME_REGISTERS parked, r8, r9, r10, r11

%ifndef FMA_BLOCKED_MACROS
%define FMA_BLOCKED_MACROS

LOWER                   equ 0           ; the offsets of a number's blocks
UPPER                   equ sealed_block_size

; UNPARK brings the whole queue into vectors, with `digit` as its fifth; PARK undoes that.
%macro UNPARK 0
%if CROWDED
        FROM_GPRS queue_4, parked, half
%endif
%endmacro

%macro PARK 0
%if CROWDED
        TO_GPRS parked, queue_4
%endif
%endmacro

; RESTORE_OPERATION_KEY: puts it where asm/common and MULX expect it. Leaves x dirty.
%macro RESTORE_OPERATION_KEY 0
%if CROWDED
        FIRST_STEM x_0, operation_key, x_1
%endif
%endmacro

; UNSEAL_X offset: x = the block sealed there.
%macro UNSEAL_X 1
        lea     rsi, [work + %1]
        call    SIZED(unseal_x)
%endmacro

%macro SEAL_WINDOW 1
        lea     rdi, [work + %1]
        call    SIZED(seal_window)
%endmacro

; SAVE_ACCUMULATOR: seals it where a multiplication will read it again.
%macro SAVE_ACCUMULATOR 0
        lea     rdi, [work + fma_slot.operand]
        call    SIZED(store)
%endmacro

%endif

; keystream_x: x = the keystream of the counter in both lanes of `digit`. Uses rax, rcx, rdx and rbp.
;
; A scratch register is worth the trip of one of the queue's to the GPRs, even with VAES.
ROUTINE SIZED(keystream_x)
%if CROWDED
        NAME_REGISTERS evicted, rax, rcx, rdx, rbp
        TO_GPRS evicted, queue_3
        BLOCK_KEYSTREAM x, BLOCK_VECTORS, half, digit, queue_3
        FROM_GPRS queue_3, evicted, half
%else
        BLOCK_KEYSTREAM x, BLOCK_VECTORS, half, digit, x_4
%endif
        RETURN
END_ROUTINE

; unseal_x: x = the block sealed at rsi
ROUTINE SIZED(unseal_x)
        vbroadcasti128 digit, [rsi + sealed_block.counter]
        call    SIZED(keystream_x)
        APPLY_CIPHERTEXT x, BLOCK_VECTORS
        VERIFY_BLOCK digit, half
        RETURN
END_ROUTINE

%if SEALS_IN_HALVES
  %include "rsa/fma/halves.inc"
%endif

; seal_window: seals the window at rdi. Leaves x dirty.
ROUTINE SIZED(seal_window)
%if SEALS_IN_HALVES
        SEAL_IN_HALVES rdi, x_4
%else
        TAKE_COUNTER digit
        call    SIZED(keystream_x)
        FOR_VECTORS vpxor, x, window
        STORE_CIPHERTEXT x
%endif
        RETURN
END_ROUTINE

; finish: accumulator = the sum, with its carries made
ROUTINE SIZED(finish)
        UNPARK
        CARRY_ALONG_LANES queue, x_0
        CARRY_ALONG_LANES window, x_1
        vpblendd x_1, x_1, x_0, 11b
        vpblendd x_0, x_0, [block_counters], 11b        ; a zero
        vpaddq  queue_0, queue_0, x_0
        vpaddq  window_0, window_0, x_1
        CLASSIFY_LANES queue, eax, ecx, x_0, x_1
        CLASSIFY_LANES window, edx, esi, x_0, x_1
        shl     edx, 4
        shl     esi, 4
        or      eax, edx
        or      ecx, esi
        LOOK_AHEAD x_0
        FINISH_CARRIES queue, x_0, 0, x_1
        FINISH_CARRIES window, x_0, 4, x_1
        PARK
        RETURN
END_ROUTINE

ROUTINE SIZED(multiply_by_entry)
        mov     eax, fma_slot.table
        jmp     SIZED(multiply)
END_ROUTINE

ROUTINE SIZED(multiply_by_factor)
        mov     eax, fma_slot.factor
        jmp     SIZED(multiply)
END_ROUTINE

ROUTINE SIZED(load)
        call    SIZED(unseal_x)
        FOR_VECTORS vmovdqa, queue, x
        PARK
        add     rsi, UPPER
        call    SIZED(unseal_x)
        FOR_VECTORS vmovdqa, window, x
        RETURN
END_ROUTINE

ROUTINE SIZED(store)
        TAKE_COUNTER digit
        call    SIZED(keystream_x)
        UNPARK
        FOR_VECTORS vpxor, x, queue
        STORE_CIPHERTEXT x
        add     rdi, UPPER
        jmp     SIZED(seal_window)
END_ROUTINE

ROUTINE SIZED(seal_transit)
        FOR_VECTORS vmovdqa, window, transit
        call    SIZED(seal_window)
        RESTORE_OPERATION_KEY
        RETURN
END_ROUTINE

ROUTINE SIZED(unseal_transit)
        call    SIZED(unseal_x)
        FOR_VECTORS vmovdqa, transit, x
        RESTORE_OPERATION_KEY
        RETURN
END_ROUTINE

ROUTINE SIZED(make_room)
        SAVE_ACCUMULATOR
        RESTORE_OPERATION_KEY
        RETURN
END_ROUTINE

ROUTINE SIZED(take_back_room)
        lea     rsi, [work + fma_slot.operand]
        jmp     SIZED(load)
END_ROUTINE

%if CROWDED
  %include "rsa/fma/by_blocks.inc"
%else
  %include "rsa/fma/by_phases.inc"
%endif
