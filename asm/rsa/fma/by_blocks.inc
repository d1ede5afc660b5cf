; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The products of blocked.inc for 2048-bit primes. No more than three blocks fit in the registers, so
; the sum is reduced a block at a time, and R is the square of passes.inc's B.
;
; The quotient pass borrows r12-r15 for `m_low`, and rbp, rsi and rdi for `column`.

NAME_REGISTERS m_low, r12, r13, r14, r15

%include "rsa/fma/passes.inc"

; SWAP_WINDOW_AND_QUEUE: a pass leaves its lower columns in the queue, and the next wants them in the
; window.
%macro SWAP_WINDOW_AND_QUEUE 0
        UNPARK
        FOR_VECTORS SWAP_VECTORS, window, queue
        PARK
%endmacro

; DIGITS_FROM block: the queue = that block's limbs.
%macro DIGITS_FROM 1
%assign %%r 0
%rep 4
        TO_DOUBLES queue_%[%%r], %{1}_%[%%r]
  %assign %%r %%r + 1
%endrep
%ifnidn %1, queue
        TO_GPRS parked, %{1}_4
%endif
%endmacro

%macro UNSEAL_FACTOR 1
        UNSEAL_X %1
        FOR_VECTORS TO_DOUBLES, x, x
%endmacro

%macro ADD_TO_WINDOW 1
        UNSEAL_X %1
        FOR_VECTORS vpaddq, window, x
%endmacro

; MULTIPLY_BY_BLOCK block: a product pass by that block of the other factor.
%macro MULTIPLY_BY_BLOCK 1
        lea     rsi, [work + %1]
        call    SIZED(fetch_factor)
        call    SIZED(product_pass)
%endmacro

; NEXT_DIGITS block: the window = the lower columns, and the queue = that block of the accumulator.
%macro NEXT_DIGITS 1
        UNPARK
        FOR_VECTORS vmovdqa, window, queue
        UNSEAL_X fma_slot.operand + %1
        DIGITS_FROM x
%endmacro

; fetch_factor: x = a block of the other factor, as doubles. rsi is `work` plus LOWER or UPPER.
ROUTINE SIZED(fetch_factor)
        RECALL  eax, fma_var.factor
        add     rsi, rax
        cmp     eax, fma_slot.table
        je      .look_up
        call    SIZED(unseal_x)
        jmp     .convert
.look_up:
        ENTRY_COUNTER digit
        BORROW_REGISTER rdi
        BLOCK_KEYSTREAM x, BLOCK_VECTORS, half, digit, borrowed
        APPLY_ENTRY x, half, digit, borrowed
        RETURN_REGISTER
.convert:
        FOR_VECTORS TO_DOUBLES, x, x
        RETURN
END_ROUTINE

; reduce_block: sum = (sum + q * m) / B, for the q below B that makes it whole
;
; The sum is as a pass leaves it: the lower columns in the queue, and the upper in the window. The
; unsealing precedes the swap, because only the swap has to wait for that pass.
ROUTINE SIZED(reduce_block)
        UNSEAL_X fma_slot.modulus + LOWER
        SWAP_WINDOW_AND_QUEUE
        call    SIZED(quotient_pass)
        UNSEAL_X fma_slot.modulus + UPPER
        PLANT_SPILL x_0
        jmp     SIZED(product_pass)
END_ROUTINE

; With a = a0 + a1 * B, the cross product comes first: then each square has columns to add to.
ROUTINE SIZED(square)
        SAVE_ACCUMULATOR
        FOR_VECTORS TO_DOUBLES, x, window
        FOR_VECTORS ZERO_VECTOR, window
        DIGITS_FROM queue
        call    SIZED(product_pass)
        FOR_VECTORS vpaddq, window, window
%assign vector 0
%rep 4
        vpaddq  queue_%[vector], queue_%[vector]
        add     parked_%[vector], parked_%[vector]
  %assign vector vector + 1
%endrep
        SEAL_WINDOW fma_slot.spill

        FOR_VECTORS ZERO_VECTOR, window
        UNSEAL_FACTOR fma_slot.operand + LOWER
        call    SIZED(square_pass)
        call    SIZED(reduce_block)
        call    SIZED(reduce_block)

        UNSEAL_X fma_slot.spill
        SWAP_WINDOW_AND_QUEUE
        FOR_VECTORS vpaddq, window, x
        UNSEAL_FACTOR fma_slot.operand + UPPER
        call    SIZED(square_pass)
        jmp     SIZED(finish)
END_ROUTINE

; multiply: by b, the number at offset eax or the table's entry
;
; A product pass has no room for upper columns to add to, so they wait in fma_slot.spill.
ROUTINE SIZED(multiply)
        REMEMBER fma_var.factor, eax
        SAVE_ACCUMULATOR
        FOR_VECTORS ZERO_VECTOR, window
        DIGITS_FROM queue
        MULTIPLY_BY_BLOCK LOWER                 ; a0 * b0
        call    SIZED(reduce_block)
        SEAL_WINDOW fma_slot.spill + LOWER

        NEXT_DIGITS UPPER
        MULTIPLY_BY_BLOCK LOWER                 ; a1 * b0
        SEAL_WINDOW fma_slot.spill + UPPER
        NEXT_DIGITS LOWER
        MULTIPLY_BY_BLOCK UPPER                 ; a0 * b1
        ADD_TO_WINDOW fma_slot.spill + LOWER
        ADD_TO_WINDOW fma_slot.spill + UPPER
        call    SIZED(reduce_block)
        SEAL_WINDOW fma_slot.spill

        NEXT_DIGITS UPPER
        MULTIPLY_BY_BLOCK UPPER                 ; a1 * b1
        ADD_TO_WINDOW fma_slot.spill
        jmp     SIZED(finish)
END_ROUTINE

ROUTINE SIZED(begin_arithmetic)
        KEEP_ROUND_KEYS
        RETURN
END_ROUTINE

; The quotient pass takes m's lower block as integers, and a product pass its upper as doubles.
ROUTINE SIZED(import_modulus)
        IMPORT_NUMBER fma_slot.modulus, slot.prime
        UNSEAL_X fma_slot.modulus + UPPER
        FOR_VECTORS TO_DOUBLES, window, x
        SEAL_WINDOW fma_slot.modulus + UPPER
        RESTORE_OPERATION_KEY
        RETURN
END_ROUTINE
