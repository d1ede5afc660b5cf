; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The passes that by_blocks.inc builds its products from.
;
; The registers hold three blocks. With B = 2^52 to the power of a block's limbs:
;
; Pass       Entry                                  window         queue
;                                                   on exit        on exit
; product    x, digits in queue, columns in window  upper columns  lower columns of x * queue + window
; square     x, columns in window and queue         upper columns  lower columns of x * x + window + queue * B
; quotient   x, columns in window and queue         upper columns  the digits q for which the lower
;                                                                  columns of x * q + window + queue * B are 0
;
; Each round takes the queue's lowest limb and appends another. x is unchanged, but by the quotient.
;
; Three blocks of five registers leave no room for `digit` and `half`. So the queue's fifth register
; is always in four GPRs, `parked`. Digits are doubles. Every pass leaves rax and rcx dirty.

%define constants       rcx
%define IS_PARKED(r) ((r) == 4)

; NAME_QUEUE_HEAD: `head` is the register of the queue's lowest limb, or the GPR if it is parked.
%macro NAME_QUEUE_HEAD 0
%assign head_number round % BLOCK_VECTORS
%assign head_lane round / BLOCK_VECTORS
%if IS_PARKED(head_number)
  %xdefine head parked_%[head_lane]
%else
  %xdefine head queue_%[head_number]
%endif
%endmacro

; END_BLOCK_PASS: the columns that have not left are the window's.
%macro END_BLOCK_PASS 0
        CANCEL_FIELDS .upper
CONSTANTS
.lower:
        CANCELLING_BLOCK 0
.upper:
        CANCELLING_BLOCK BLOCK_LIMBS
        section .text
%endmacro

; SHIFT_PARKED ymm: as SHIFT_DOWN, for the queue's fifth register.
%macro SHIFT_PARKED 1
        mov     parked_0, parked_1
        mov     parked_1, parked_2
        mov     parked_2, parked_3
        vmovq   parked_3, XMM(%1)
%endmacro

; The window shifts as late as it can, so that the shift need not wait for the first product.
%macro PRODUCT_ROUND 0
        NAME_QUEUE_HEAD
%if IS_PARKED(head_number)
        vmovq   XMM(digit), head
        vpbroadcastq digit, XMM(digit)
%else
        vpbroadcastq digit, XMM(head)
%endif
        ADD_PRODUCT x, 0, digit
        ADD_PRODUCT x, 1, digit
        ADD_PRODUCT x, 2, digit
        ADD_PRODUCT x, 3, digit
%if IS_PARKED(head_number)
        SHIFT_PARKED window_0
%else
        SHIFT_DOWN head, window_0
%endif
        SHIFT_DOWN window_0
        ADD_PRODUCT x, 4, digit
        END_ROUND
%endmacro

; A digit meets its own register once. Each pair of registers meets in one order only, twice over.
%macro SQUARE_ROUND 0
        NAME_QUEUE_HEAD
%if head_lane
        vpermq  digit, x_%[head_number], 0x55 * head_lane
%else
        vpbroadcastq digit, XMM(x_%[head_number])
%endif
%assign %%r 0
%rep BLOCK_VECTORS
  %assign %%distance (%%r + BLOCK_VECTORS - head_number) % BLOCK_VECTORS
  %if %%distance == 0
        ADD_PRODUCT x, %%r, digit
  %elif 2 * %%distance < BLOCK_VECTORS
        ADD_PRODUCT x, %%r, digit, 2
  %endif
  %if %%r == 0
    %if IS_PARKED(head_number)
        vmovq   XMM(half), head
        vmovq   head, XMM(window_0)
        SHIFT_DOWN window_0, half
    %else
        vpblendd half, window_0, head, 11b
        vpblendd head, head, window_0, 11b
        vpermq  window_0, half, 00_11_10_01b
        vpermq  head, head, 00_11_10_01b
    %endif
  %endif
  %assign %%r %%r + 1
%endrep
        END_ROUND
%endmacro

; The GPRs hold the window's three lowest columns, and take a fourth in each round. They add to these
; for themselves, so what the vectors add to a column after that is dropped with it.
%macro QUOTIENT_PASS_ROUND 0
        NAME_QUEUE_HEAD
        rorx    rax, rdx, SPARE_BITS
        BROADCAST_LIMB digit, rax
        CLEAR_COLUMN 3
        ADD_LOWER_HALF column_2, m_low_3
        vmovq   rax, XMM(window_3)
        add     column_2, rax
        mov     rdx, work               ; which is m_inv
        imul    rdx, column_0
        ADD_PRODUCT x, 0, digit
%if IS_PARKED(head_number)
        vmovq   XMM(half), head
        SHIFT_DOWN window_0, half
        SHIFT_PARKED digit
%else
        SHIFT_DOWN window_0, head
        SHIFT_DOWN head, digit
%endif
        ADD_PRODUCT x, 4, digit         ; the GPRs wait for these two
        ADD_PRODUCT x, 3, digit
        ADD_PRODUCT x, 2, digit
        ADD_PRODUCT x, 1, digit
        END_ROUND
%endmacro

; SWAP_WORK_AND_M_INV: every round needs m_inv, and a read from MM takes a vector unit. Uses rax.
%macro SWAP_WORK_AND_M_INV 0
        movq    rax, m_inv_mm
        movq    m_inv_mm, work
        mov     work, rax
%endmacro

ROUTINE SIZED(product_pass)
        BEGIN_PASS
        CANCEL_FIELDS .lower
        BEGIN_LOOP 4
%rep BLOCK_VECTORS
        PRODUCT_ROUND
%endrep
        END_LOOP
        END_BLOCK_PASS
        RETURN
END_ROUTINE

ROUTINE SIZED(square_pass)
        BEGIN_PASS
        CANCEL_FIELDS .lower
%rep BLOCK_LIMBS
        SQUARE_ROUND
%endrep
        END_BLOCK_PASS
        RETURN
END_ROUTINE

; This pass takes x as integers.
ROUTINE SIZED(quotient_pass)
        NAME_REGISTERS column, rbp, rsi, rdi
        SWAP_WORK_AND_M_INV
        BEGIN_PASS 4
%assign limb 0
%rep 4
  %if limb < 3
        vmovq   column_%[limb], XMM(window_%[limb])
  %endif
        vmovq   m_low_%[limb], XMM(x_%[limb])
  %assign limb limb + 1
%endrep
        mov     rdx, work
        imul    rdx, column_0
        FOR_VECTORS TO_DOUBLES, x, x
        CANCEL_FIELDS .lower
        BEGIN_LOOP 4
%rep BLOCK_VECTORS
        QUOTIENT_PASS_ROUND
%endrep
        mov     rax, column_2           ; five rounds leave the three names rotated
        mov     column_2, column_1
        mov     column_1, column_0
        mov     column_0, rax
        ROTATE_NAMES column, 3
        END_LOOP
        COPY_KEYS_TO_GPRS
        SWAP_WORK_AND_M_INV
%assign limb 0
%rep 3
        INSERT_LIMB window_%[limb], 0, column_%[limb], half
  %assign limb limb + 1
%endrep
        END_BLOCK_PASS
        RETURN
END_ROUTINE
