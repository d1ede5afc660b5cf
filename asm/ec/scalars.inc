; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Arithmetic mod the order of the base point. A curve defines the NUMBERs order and order_*.

%macro CLEAR_LIMB_BY_ORDER 0
        LOAD_NEGATED_INVERSE rdx, order
        imul    rdx, sum0
        ADD_ROW order, 1
%endmacro

; multiply_scalars: accumulator = accumulator * operand / R mod order, as MONTGOMERY_TIMES
ROUTINE multiply_scalars
        MONTGOMERY_TIMES operand, order, CLEAR_LIMB_BY_ORDER, 1
        RETURN
END_ROUTINE

%macro SCALAR_TIMES 1
        TIMES_BY_CALL multiply_scalars, %1
%endmacro

%macro SCALAR_PLUS 1
        PLUS_MODULO %1, order
%endmacro

%macro SCALAR_MINUS 1
        MINUS_MODULO %1, order
%endmacro

; reduce_strip: accumulator = a little-endian number of 512 bits, mod order
;
; Register      Entry                Exit
; ymm0-1        the number, secret   dirty
; accumulator   -                    secret
; element0-2    -                    dirty
ROUTINE reduce_strip
        SPLIT_LINE element1, ymm0
        SPLIT_LINE element2, ymm1
        LOAD    element1
        SCALAR_TIMES order_r
        KEEP    element1
        LOAD    element2
        SCALAR_TIMES order_r_shifted_256
        SCALAR_PLUS element1
        RETURN
END_ROUTINE

TABLE   low_255_bits
        WORDS   -1, -1, -1, (1 << 63) - 1

; DRAW_BLINDING: 255 bits of the operation's keystream, under a counter that seals nothing
;
; The private key meets this before it meets anything that a caller knows.
;
; Register        Entry    Exit
; operation_key   secret   unchanged
; ymm0            -        the blinding, secret
; ymm1-6          -        dirty
%macro DRAW_BLINDING 0
        vmovdqa xmm0, [blinding_counter]
        call    keystream
        vpand   ymm0, ymm0, [low_255_bits]
%endmacro

TABLE   blinding_counter
        WORDS   SERIAL_BLINDING << 8 * counter.serial, 0
