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
; is always in four GPRs, `parked`, as integers.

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

; END_BLOCK_PASS: the columns that are still open are the window's.
%macro END_BLOCK_PASS 1
        CLOSE_COLUMNS BLOCK_LIMBS + %1, BLOCK_LIMBS - %1
        CANCEL_FIELDS .upper
CONSTANTS
.lower:
        CANCELLING_BLOCK 0
.upper:
        CANCELLING_BLOCK BLOCK_LIMBS
        section .text
%endmacro

%macro PRODUCT_ROUND 0
        NAME_QUEUE_HEAD
%if IS_PARKED(head_number)
        BROADCAST_LIMB digit, head
        ADD_PRODUCT x, 0, digit
        vmovq   head, XMM(window_0)
%else
        vpbroadcastq digit, XMM(head)
        ADD_PRODUCT x, 0, digit
        SHIFT_DOWN head, window_0
%endif
        CLOSE_COLUMN round
        SHIFT_DOWN window_0
%assign %%r 1
%rep BLOCK_VECTORS - 1
        ADD_PRODUCT x, %%r, digit
  %assign %%r %%r + 1
%endrep
        END_ROUND
%endmacro

; A digit meets its own register once. Each pair of registers meets in one order only, twice over.
%macro SQUARE_ROUND 0
        NAME_QUEUE_HEAD
        vpermq  digit, x_%[head_number], 0x55 * head_lane
%assign %%r 0
%rep BLOCK_VECTORS
  %assign %%distance (%%r + BLOCK_VECTORS - head_number) % BLOCK_VECTORS
  %if %%distance == 0
        ADD_PRODUCT x, %%r, digit
  %elif 2 * %%distance < BLOCK_VECTORS
        ADD_PRODUCT x, %%r, digit, 2
  %endif
  %if %%r == 0
        CLOSE_COLUMN round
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
        ADD_PRODUCT x, 0, digit
%if IS_PARKED(head_number)
        vmovq   XMM(half), head
        rorx    head, rdx, SPARE_BITS
        SHIFT_DOWN window_0, half
%else
        SHIFT_DOWN window_0, head
        SHIFT_DOWN head, digit
%endif
%assign %%r BLOCK_VECTORS - 1
%rep BLOCK_VECTORS - 3
        ADD_PRODUCT x, %%r, digit
  %assign %%r %%r - 1
%endrep
%if round < BLOCK_LIMBS - 1             ; the GPRs run a round ahead
        SHORT_QUOTIENT_ROUND
        TAKE_COLUMN 4, round + 4
%endif
%if round == BLOCK_LIMBS - 2            ; the last digit is known
        COPY_KEYS_TO_GPRS
        SWAP_WORK_AND_M_INV
%endif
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

%macro SHORT_QUOTIENT_ROUND 0
        mov     rdx, work               ; which is m_inv
        QUOTIENT_ROUND 3
        mulx    rcx, rax, m_low_3
        shr     rax, SPARE_BITS
        add     column_2, rax
%endmacro

; TAKE_COLUMN r, number: adds the lowest lane of window_r, which is that column, to the GPRs' last.
%macro TAKE_COLUMN 2
%assign %%r %1
        vmovq   rax, XMM(window_%[%%r])
        add     column_2, rax
        CLOSE_COLUMN %2
%endmacro

ROUTINE SIZED(product_pass)
        BEGIN_PASS
        CANCEL_FIELDS .lower
%rep BLOCK_LIMBS
        PRODUCT_ROUND
%endrep
        END_BLOCK_PASS 0
        RETURN
END_ROUTINE

ROUTINE SIZED(square_pass)
        BEGIN_PASS
        CANCEL_FIELDS .lower
%rep BLOCK_LIMBS
        SQUARE_ROUND
%endrep
        END_BLOCK_PASS 0
        RETURN
END_ROUTINE

; This pass takes x as integers.
ROUTINE SIZED(quotient_pass)
        NAME_REGISTERS column, rbp, rsi, rdi
        SWAP_WORK_AND_M_INV
        BEGIN_PASS
        CLOSE_COLUMNS 0, 3
%assign limb 0
%rep 4
  %if limb < 3
        vmovq   column_%[limb], XMM(window_%[limb])
  %endif
        vmovq   m_low_%[limb], XMM(x_%[limb])
  %assign limb limb + 1
%endrep
        SHORT_QUOTIENT_ROUND
        TAKE_COLUMN 3, 3
        FOR_VECTORS TO_DOUBLES, x, x
        CANCEL_FIELDS .lower
%rep BLOCK_LIMBS
        QUOTIENT_PASS_ROUND
%endrep
%assign limb 0
%rep 3
        INSERT_LIMB window_%[limb], 0, column_%[limb], half
  %assign limb limb + 1
%endrep
        END_BLOCK_PASS 3
        RETURN
END_ROUTINE
