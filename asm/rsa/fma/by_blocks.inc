; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The products of blocked.inc for 2048-bit primes. No more than three blocks fit in the registers, so
; the sum is reduced a block at a time, and R is the square of passes.inc's B. To reduce in one pass
; would take 20 vector registers, for m and the sum.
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

; DIGITS_FROM block: the queue = that block, which is left dirty.
%macro DIGITS_FROM 1
%assign %%r 0
%rep 4
        vmovdqa queue_%[%%r], %{1}_%[%%r]
  %assign %%r %%r + 1
%endrep
        TO_GPRS parked, %{1}_4
%endmacro

%macro ADD_TO_WINDOW 1
        UNSEAL_X %1
        FOR_VECTORS vpaddq, window, x
%endmacro

; FETCH_FACTOR block: fetch_factor, on that block.
%macro FETCH_FACTOR 1
        lea     rsi, [work + %1]
        call    SIZED(fetch_factor)
%endmacro

; ADD_BLOCK_PRODUCT: a product pass of a block of each factor, which adds to the columns in the queue.
; The window must have been sealed.
%macro ADD_BLOCK_PRODUCT 2
%assign %%of_accumulator %1             ; LOWER or UPPER
%assign %%of_factor     %2
        FETCH_FACTOR %%of_factor
        lea     rsi, [work + fma_slot.operand + %%of_accumulator]
        call    SIZED(add_block_product)
%endmacro

; add_block_product: the sum = the queue's columns + x * the block sealed at rsi; both are doubles
;
; Register                        Entry     Exit
; queue                           columns   the sum's lower columns
; window                          -         its upper columns
; x                               a factor  dirty
; digit, half, rax, rcx, rdx, rbp -         dirty
ROUTINE SIZED(add_block_product)
        UNPARK
        FOR_VECTORS vmovdqa, window, queue
        DIGITS_FROM x
        call    SIZED(unseal_x)
        jmp     SIZED(product_pass)
END_ROUTINE

; fetch_factor: x = a block of the other factor, as doubles. rsi is `work` plus LOWER or UPPER.
; Leaves the window dirty.
ROUTINE SIZED(fetch_factor)
        RECALL  eax, fma_var.factor
        add     rsi, rax
        cmp     eax, fma_slot.table
        je      .look_up
        call    SIZED(unseal_x)
        jmp     .convert
.look_up:
        ENTRY_COUNTER digit
%ifdef FMA_VAES
        call    SIZED(keystream_x)
%else                                   ; the window has room for upper lanes
        BLOCK_KEYSTREAM x, BLOCK_VECTORS, half, digit, window_4, window, 4
%endif
        APPLY_ENTRY x, half, digit, window_0
.convert:
        FOR_VECTORS TO_DOUBLES, x, x
        RETURN
END_ROUTINE

; SPILL_VECTOR r, keystream: encrypts window_r into fma_slot.spill. window_4, which must come first,
; collects the XOR of the ciphertext.
%macro SPILL_VECTOR 2
        vpxor   window_%1, window_%1, %2
        vmovdqa [work + fma_slot.spill + sealed_block.ciphertext + 32 * %1], window_%1
%if %1 != 4
        vpxor   window_4, window_4, window_%1
%endif
%endmacro

; spill_beside_x: seals the window in fma_slot.spill, and spares x and the queue
;
; Two of the queue's registers move to GPRs, which makes room for two vectors of keystream. Once those
; are used there is room for the other three. That is quicker than to seal x and unseal it again.
;
; Borrows r12-r15, and restores their copy of the stems. Leaves the window, `digit`, `half`, rax, rcx,
; rdx, rbp, rsi and rdi dirty.
ROUTINE SIZED(spill_beside_x)
%assign KEYS_IN_GPRS 0
        NAME_REGISTERS evicted, rcx, rbp, rsi, rdi
        NAME_REGISTERS stream, queue_2, queue_3, window_3
        TO_GPRS evicted, stream_0
        TO_GPRS key_copy, stream_1
        TAKE_COUNTER digit, work + fma_slot.spill
%assign FIRST_OF_KEYSTREAM 3
        BLOCK_KEYSTREAM stream, 2, half, digit
        SPILL_VECTOR 4, stream_1
        SPILL_VECTOR 3, stream_0
%assign FIRST_OF_KEYSTREAM 0
        LAST_COUNTER digit
        BLOCK_KEYSTREAM stream, 3, half, digit
        SPILL_VECTOR 0, stream_0
        SPILL_VECTOR 1, stream_1
        SPILL_VECTOR 2, stream_2
        STORE_CHECK window_4, half, digit, work + fma_slot.spill
        FROM_GPRS stream_0, evicted, half
        FROM_GPRS stream_1, key_copy, half
        COPY_KEYS_TO_GPRS
%assign KEYS_IN_GPRS 1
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

; With a = a0 + a1 * B, the cross product comes first: then each square has columns to add to. a0 stays
; in x for both of its passes, and a1 waits sealed.
ROUTINE SIZED(square)
        FOR_VECTORS TO_DOUBLES, window, window
        SEAL_WINDOW fma_slot.operand + UPPER
        UNPARK
        FOR_VECTORS TO_DOUBLES, x, queue
        DIGITS_FROM window
        FOR_VECTORS ZERO_VECTOR, window
        call    SIZED(product_pass)
        FOR_VECTORS vpaddq, window, window
%assign vector 0
%rep 4
        vpaddq  queue_%[vector], queue_%[vector]
        add     parked_%[vector], parked_%[vector]
  %assign vector vector + 1
%endrep
        call    SIZED(spill_beside_x)

        FOR_VECTORS ZERO_VECTOR, window
        call    SIZED(square_pass)
        call    SIZED(reduce_block)
        call    SIZED(reduce_block)

        UNSEAL_X fma_slot.spill
        SWAP_WINDOW_AND_QUEUE
        FOR_VECTORS vpaddq, window, x
        UNSEAL_X fma_slot.operand + UPPER
        call    SIZED(square_pass)
        jmp     SIZED(finish)
END_ROUTINE

; multiply: by b, the number at offset eax or the table's entry
;
; A product pass has no room for upper columns to add to, so they wait in fma_slot.spill.
ROUTINE SIZED(multiply)
        REMEMBER fma_var.factor, eax
        UNPARK
        FOR_VECTORS TO_DOUBLES, queue, queue
        PARK
        FOR_VECTORS TO_DOUBLES, window, window
        SAVE_ACCUMULATOR
        FETCH_FACTOR LOWER
        FOR_VECTORS ZERO_VECTOR, window
        call    SIZED(product_pass)             ; a0 * b0
        call    SIZED(reduce_block)
        SEAL_WINDOW fma_slot.spill + LOWER

        ADD_BLOCK_PRODUCT UPPER, LOWER          ; a1 * b0
        SEAL_WINDOW fma_slot.spill + UPPER
        ADD_BLOCK_PRODUCT LOWER, UPPER          ; a0 * b1
        ADD_TO_WINDOW fma_slot.spill + LOWER
        ADD_TO_WINDOW fma_slot.spill + UPPER
        call    SIZED(reduce_block)
        SEAL_WINDOW fma_slot.spill

        ADD_BLOCK_PRODUCT UPPER, UPPER          ; a1 * b1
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
