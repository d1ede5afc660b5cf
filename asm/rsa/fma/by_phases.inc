; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The products of blocked.inc for 1536-bit primes. A number has 30 limbs, 16 in its lower block and 14
; in its upper. The upper counts in units of B = 2^832, and R = 2^1560.
;
; The registers can hold all of m beside 30 columns, so a product has three parts, and unseals m once:
;
; 1. Three of the four products of blocks. Their columns from 30 up wait, nearly all of them sealed.
; 2. The reduction of the 30 lowest columns, in one pass.
; 3. The product of the upper blocks, added to what the reduction left and to what was sealed.
;
; Register              Name            Holds
; ymm4, r8-r15, rbp,    held            16 columns that wait for a later pass. The last two are in
; rcx, rsi, rdi                         rsi and rdi; most passes hold only 14
; rdx                   constants       rcx in the reduction
; mm2-3                                 m's two lowest limbs
;
; The reduction renames them all. It has six limbs in GPRs, and 24 in a block of six registers.
;
; ymm0-3, ymm10-11      sum             with r8-r13, `column`
; ymm5-8, ymm12-13      m               with r14, r15, rbp, rsi, rdi and rbx, `m_low`
; ymm4                  m_6             four of m_low as they are unsealed; then `work`

UPPER_LIMBS             equ 14
WIDE_LIMBS              equ 30
WIDE_VECTORS            equ 6
WIDE_GPRS               equ 6

%define constants       rdx             ; but for the reduction
%define held_vector     ymm4
NAME_REGISTERS column, r8, r9, r10, r11, r12, r13
NAME_REGISTERS m_low, r14, r15, rbp, rsi, rdi, rbx
NAME_REGISTERS sum, x_0, x_1, x_2, x_3, queue_0, queue_1
NAME_REGISTERS m, window_0, window_1, window_2, window_3, queue_2, queue_3, held_vector

; A layout says where each limb of a number is: limb i in the register layout_at_i, and there in
; layout_lane_i.
%assign IN_GPR -1

; LAY_OUT_GPRS layout, first limb, register...: puts the limbs from there on in those GPRs.
%macro LAY_OUT_GPRS 3-*
%define %%layout %1
%assign %%limb %2
%rotate 1
%rep %0 - 2
  %rotate 1
  %xdefine %[%%layout]_at_%[%%limb] %1
  %assign %[%%layout]_lane_%[%%limb] IN_GPR
  %assign %%limb %%limb + 1
%endrep
%endmacro

; LAY_OUT_BLOCK layout, first limb, block, vectors: the same for a block of that many registers.
%macro LAY_OUT_BLOCK 4
%assign %%i 0
%rep 4 * %4
  %assign %%limb %2 + %%i
  %assign %%r %%i % %4
  %xdefine %{1}_at_%[%%limb] %{3}_%[%%r]
  %assign %{1}_lane_%[%%limb] %%i / %4
  %assign %%i %%i + 1
%endrep
%endmacro

; `narrow` is the held columns and then the window; `wide` is the reduction's sum.
NAME_REGISTERS held, held_vector
LAY_OUT_GPRS narrow, 0, r8, r9, r10, r11, r12, r13
LAY_OUT_BLOCK narrow, 6, held, 1
LAY_OUT_GPRS narrow, 10, r14, r15, rbp, rcx, rsi, rdi
LAY_OUT_BLOCK narrow, BLOCK_LIMBS, window, BLOCK_VECTORS
LAY_OUT_GPRS wide, 0, r8, r9, r10, r11, r12, r13
LAY_OUT_BLOCK wide, WIDE_GPRS, sum, WIDE_VECTORS

; MOVE_LANE to, lane, from, lane: copies one limb. The other lanes are left dirty.
%macro MOVE_LANE 4
%if %2 / 2 == %4 / 2
        vpshufd %1, %3, 0x44 + 0xaa * (%4 % 2)
%elif %4 == 0
        vpbroadcastq %1, XMM(%3)
%else
        vpermq  %1, %3, 0x55 * %4
%endif
%endmacro

; GATHER: fills a register from a layout, in which only its two lowest lanes may be GPRs. Uses `half`.
%macro GATHER 4
%xdefine %%vector       %1              ; out    ymm
%assign %%limb          %3              ; of the layout named second, for the lowest lane
%assign %%stride        %4              ; from one lane's limb to the next's
%assign %%lane 0
%rep 4
  %xdefine %%from %{2}_at_%[%%limb]
  %assign %%from_lane %{2}_lane_%[%%limb]
  %if %%from_lane == IN_GPR && %%lane == 0
        vmovq   XMM(%%vector), %%from
  %elif %%from_lane == IN_GPR
        vpinsrq XMM(%%vector), XMM(%%vector), %%from, 1
  %elif %%lane == 0
        MOVE_LANE %%vector, 0, %%from, %%from_lane
  %elif %%from_lane == %%lane
        vpblendd %%vector, %%vector, %%from, 11b << 2 * %%lane
  %else
        MOVE_LANE half, %%lane, %%from, %%from_lane
        vpblendd %%vector, %%vector, half, 11b << 2 * %%lane
  %endif
  %assign %%lane %%lane + 1
  %assign %%limb %%limb + %%stride
%endrep
%endmacro

; GATHER_BLOCK block, vectors, layout, first limb: GATHER for each register of a block.
%macro GATHER_BLOCK 4
%assign %%r 0
%rep %2
        GATHER  %{1}_%[%%r], %3, %4 + %%r, %2
  %assign %%r %%r + 1
%endrep
%endmacro

; FETCH_LIMB gpr, layout, limb: the GPR = that limb, which must be in a lane. Uses `half`.
%macro FETCH_LIMB 3
%assign %%limb %3
        EXTRACT_LIMB %1, %{2}_at_%[%%limb], %{2}_lane_%[%%limb], half
%endmacro

; HOLD_LIMBS layout, first limb, count: the held columns = those limbs, all from lanes. Uses `half`.
%macro HOLD_LIMBS 3
%assign %%i 0
%rep %3
  %if narrow_lane_%[%%i] == IN_GPR
        FETCH_LIMB narrow_at_%[%%i], %1, %2 + %%i
  %elif narrow_lane_%[%%i] == 0
        GATHER  held_vector, %1, %2 + %%i, 1
  %endif
  %assign %%i %%i + 1
%endrep
%endmacro

; RETIRE_COLUMN: moves the window's lowest column to place `round`, and shifts in a column or a zero.
; Uses `half`. If it both takes from held_vector and adds to it, it rotates that: four rounds undo it.
%macro RETIRE_COLUMN 2
%define %%to            %1              ; `held`, or a block
%assign %%takes_held    %2              ; whether the held column of this round enters
%xdefine %%held narrow_at_%[round]
%assign %%in_gpr narrow_lane_%[round] == IN_GPR
%ifnidn %1, held
  %assign %%r round % BLOCK_VECTORS
  %assign %%lane round / BLOCK_VECTORS
  %if %%lane
        MOVE_LANE half, %%lane, window_0, 0
        vpblendd %{1}_%[%%r], %{1}_%[%%r], half, 11b << 2 * %%lane
  %else
        vpblendd %{1}_%[%%r], %{1}_%[%%r], window_0, 11b
  %endif
  %if !%%takes_held
        SHIFT_DOWN window_0
  %elif %%in_gpr
        vmovq   XMM(half), %%held
        SHIFT_DOWN window_0, half
  %elif narrow_lane_%[round]
        MOVE_LANE half, 0, held_vector, narrow_lane_%[round]
        SHIFT_DOWN window_0, half
  %else
        SHIFT_DOWN window_0, held_vector
  %endif
%elif %%in_gpr && %%takes_held
        vmovq   XMM(half), %%held
        vmovq   %%held, XMM(window_0)
        SHIFT_DOWN window_0, half
%elif %%in_gpr
        vmovq   %%held, XMM(window_0)
        SHIFT_DOWN window_0
%elif %%takes_held
        vpblendd half, window_0, held_vector, 11b
        vpblendd held_vector, held_vector, window_0, 11b
        vpermq  window_0, half, 00_11_10_01b
        vpermq  held_vector, held_vector, 00_11_10_01b
%else
        SHIFT_DOWN held_vector, window_0
        SHIFT_DOWN window_0
%endif
%endmacro

; How a pass starts, and what it adds to.
%assign FROM_ZERO       1               ; the window is 0, and need not be given
%assign PLUS_HELD       2               ; 14 held columns lie above the window
%assign TWO_UP          4               ; the product starts at the window's third column

; A window of zeros, with the constants of the pass that is being assembled.
NAME_REGISTERS first_fields, [.lower], [.lower + 32], [.lower + 64], [.lower + 96]

; BLOCK_PASS: the body of a routine that adds the product of two blocks of doubles to the window
;
; Each round retires a column. In a square, a digit meets its own register once, and each pair of
; registers meets in one order only, twice over.
%macro BLOCK_PASS 5
%define %%limbs         %1              ; in     a block
%define %%digits        %2              ; in     a block: the same for a square. If it is another and
                                        ;        the pass is TWO_UP, it must be two limbs up too
%define %%to            %3              ; out    as for RETIRE_COLUMN; may be the digits
%assign %%rounds        %4
%assign %%options       %5
%assign %%idle 2 * !!(%%options & TWO_UP)
        BEGIN_PASS
%if %%options & FROM_ZERO
        FOR_VECTORS vmovdqa, window, first_fields
%else
        CANCEL_FIELDS .lower
%endif
%rep %%rounds
  %assign %%limb round - %%idle * %isidn(%1, %2)
  %assign %%own %%limb % BLOCK_VECTORS
  %if round >= %%idle && %%limb < BLOCK_VECTORS
        vpbroadcastq digit, XMM(%{2}_%[%%own])
  %elif round >= %%idle
        vpermq  digit, %{2}_%[%%own], 0x55 * (%%limb / BLOCK_VECTORS)
  %endif
  %assign %%r 0
  %rep BLOCK_VECTORS
    %assign %%distance (%%r + BLOCK_VECTORS - %%own) % BLOCK_VECTORS
    %if round < %%idle
    %elif %isnidn(%1, %2) || %%distance == 0
        ADD_PRODUCT %1, %%r, digit
    %elif %%distance == 1 || (%%distance == 2 && %%own >= 2)
        ADD_PRODUCT %1, %%r, digit, 2
    %endif
    %if %%r == 0
        RETIRE_COLUMN %3, %%options & PLUS_HELD && round < UPPER_LIMBS
    %endif
    %assign %%r %%r + 1
  %endrep
        END_ROUND
%endrep
CONSTANTS
.lower:
        CANCELLING_BLOCK 0
%assign %%column 0
%rep BLOCK_LIMBS                        ; those are dealt with
  %assign fields_in_%[%%column] 0
  %assign %%column %%column + 1
%endrep
.upper:
        CANCELLING_BLOCK %%rounds
        section .text
        CANCEL_FIELDS .upper
%if %%rounds % BLOCK_VECTORS            ; the names have gone only half way round
        SWAP_VECTORS window_0, window_2
        SWAP_VECTORS window_1, window_3
        ROTATE_NAMES window, BLOCK_VECTORS
        ROTATE_NAMES window, BLOCK_VECTORS
%endif
%endmacro

; UNSEAL_BESIDE spared, offset: as UNSEAL_X, but it spares the held columns, and `window`, `queue` or
; `both`. Without VAES, a block that is not spared speeds up the AES.
%macro UNSEAL_BESIDE 2
        vbroadcasti128 digit, [work + %2 + sealed_block.counter]
        call    keystream_beside_%1
        APPLY_CIPHERTEXT x, BLOCK_VECTORS, work + %2
        VERIFY_BLOCK digit, half, work + %2
%endmacro

; SPILL_WINDOW block: seals the window in that block of fma_slot.spill. Spares the held columns and the
; queue, and leaves the window dirty.
%macro SPILL_WINDOW 1
%if SEALS_IN_HALVES
        SEAL_IN_HALVES work + fma_slot.spill + %1, window_0
%else
        TAKE_COUNTER digit, work + fma_slot.spill + %1
        call    keystream_beside_both
        FOR_VECTORS vpxor, x, window
        STORE_CIPHERTEXT x, work + fma_slot.spill + %1
%endif
%endmacro

; keystream_beside_*: x = the keystream of the counter in both lanes of `digit`. Uses rdx.
ROUTINE keystream_beside_both
        BLOCK_KEYSTREAM x, BLOCK_VECTORS, half, digit
        RETURN
END_ROUTINE

ROUTINE keystream_beside_window
        BLOCK_KEYSTREAM x, BLOCK_VECTORS, half, digit, queue_3, queue, 3
        RETURN
END_ROUTINE

ROUTINE keystream_beside_queue
        BLOCK_KEYSTREAM x, BLOCK_VECTORS, half, digit, window_3, window, 3
        RETURN
END_ROUTINE

; fetch_factor: x = a block of the other factor, as doubles. rsi is `work` plus LOWER or UPPER.
; Leaves the window dirty.
ROUTINE fetch_factor_1536
        RECALL  eax, fma_var.factor
        add     rsi, rax
        cmp     eax, fma_slot.table
        je      .look_up
        vbroadcasti128 digit, [rsi + sealed_block.counter]
        call    keystream_beside_queue
        APPLY_CIPHERTEXT x, BLOCK_VECTORS
        VERIFY_BLOCK digit, half
        jmp     .convert
.look_up:
        ENTRY_COUNTER digit
        call    keystream_beside_queue
        APPLY_ENTRY x, half, digit, window_0
.convert:
        FOR_VECTORS TO_DOUBLES, x, x
        RETURN
END_ROUTINE

; add_spill: adds the block sealed at rsi to the window. Leaves the queue dirty.
ROUTINE add_spill_1536
        vbroadcasti128 digit, [rsi + sealed_block.counter]
        call    keystream_beside_window
        APPLY_CIPHERTEXT x, BLOCK_VECTORS
        VERIFY_BLOCK digit, half
        FOR_VECTORS vpaddq, window, x
        RETURN
END_ROUTINE

; ADD_SPILL block: add_spill, on that block of fma_slot.spill.
%macro ADD_SPILL 1
        lea     rsi, [work + fma_slot.spill + %1]
        call    add_spill_1536
%endmacro

; cross_pass: the held columns and the window = the 14 lower and 16 upper columns of queue * x
ROUTINE cross_pass_1536
        BLOCK_PASS queue, x, held, UPPER_LIMBS, FROM_ZERO
        RETURN
END_ROUTINE

%define constants               rcx
%assign BLOCK_VECTORS           WIDE_VECTORS
%assign SEALED_VECTORS          WIDE_VECTORS + 1

NAME_REGISTERS narrow_window, window_0, window_1, window_2, window_3
NAME_REGISTERS window, sum_0, sum_1, sum_2, sum_3, sum_4, sum_5

; quotient_pass: adds the multiple of m that clears 30 columns of the sum, and drops them
;
; digit, half, rax, rcx and rdx are left dirty.
ROUTINE quotient_pass_1536
        BEGIN_PASS
        CANCEL_FIELDS .first
        FIND_QUOTIENT_DIGIT
        BEGIN_LOOP WIDE_LIMBS / WIDE_VECTORS
%rep WIDE_VECTORS
        rorx    rax, rdx, SPARE_BITS
        BROADCAST_LIMB digit, rax
        CLEAR_COLUMN WIDE_GPRS
        FIND_QUOTIENT_DIGIT
        ADD_PRODUCT m, 0, digit
        vmovq   rax, XMM(window_0)
        add     column_5, rax
        SHIFT_DOWN window_0, [.fresh]
  %assign vector 1
  %rep WIDE_VECTORS - 1
        ADD_PRODUCT m, vector, digit
    %assign vector vector + 1
  %endrep
        END_ROUND
%endrep
        END_LOOP
        CANCEL_FIELDS .last
        STEADY_CONSTANTS
        RETURN
END_ROUTINE

; reduce: divides the sum by R, mod m
;
; On entry the held columns are the sum's lowest 16, and the window the next 16. On exit the window
; has the lowest 16, and 14 are held.
ROUTINE reduce_1536
        GATHER_BLOCK sum, WIDE_VECTORS, narrow, WIDE_GPRS
        movq    m_low_0, mm2            ; meanwhile, mm2-3 keep the two columns above R
        movq    m_low_1, mm3
        FETCH_LIMB rax, narrow, WIDE_LIMBS
        movq    mm2, rax
        FETCH_LIMB rax, narrow, WIDE_LIMBS + 1
        movq    mm3, rax

        lea     rsi, [work + fma_slot.modulus]
        vbroadcasti128 digit, [rsi + sealed_block.counter]
        call    keystream_m
        APPLY_CIPHERTEXT m, SEALED_VECTORS
        VERIFY_BLOCK digit, half
        PLANT_SPILL m_0
        NAME_REGISTERS unsealed, m_low_2, m_low_3, m_low_4, rax
        TO_GPRS unsealed, m_6
        vmovq   XMM(m_6), work
        mov     m_low_5, rax

        call    quotient_pass_1536
        vmovq   work, XMM(m_6)
        movq    rax, mm2
        movq    mm2, m_low_0
        add     column_0, rax
        movq    rax, mm3
        movq    mm3, m_low_1
        add     column_1, rax

        GATHER_BLOCK narrow_window, 4, wide, 0
        HOLD_LIMBS wide, BLOCK_LIMBS, UPPER_LIMBS
        RETURN
END_ROUTINE

; keystream_m: m = the keystream of the counter in both lanes of `digit`. Uses rax, rcx, rdx, rdi
; and rbp.
ROUTINE keystream_m
%ifdef FMA_VAES
        BLOCK_KEYSTREAM m, SEALED_VECTORS, half, digit
%else
        NAME_REGISTERS evicted, rax, rcx, rdi, rbp
        TO_GPRS evicted, sum_5
        BLOCK_KEYSTREAM m, SEALED_VECTORS, half, digit, sum_5
        FROM_GPRS sum_5, evicted, half
%endif
        RETURN
END_ROUTINE

; The sealed modulus is one long block: the reduction's doubles, and then four of m_low.
ROUTINE import_modulus_1536
        IMPORT_NUMBER fma_slot.operand, slot.prime
        lea     rsi, [work + fma_slot.operand]
        call    load_1536
        LAY_OUT_BLOCK loaded, 0, queue, 4
        LAY_OUT_BLOCK loaded, BLOCK_LIMBS, narrow_window, 4
        HOLD_LIMBS loaded, 0, BLOCK_LIMBS
        GATHER_BLOCK sum, WIDE_VECTORS, narrow, WIDE_GPRS
        FOR_VECTORS TO_DOUBLES, sum, sum
        TAKE_COUNTER digit, work + fma_slot.modulus
        call    keystream_m
        FOR_VECTORS vpxor, m, sum
        NAME_REGISTERS unsealed, column_2, column_3, column_4, column_5
        FROM_GPRS digit, unsealed, half
        vpxor   m_6, digit
        STORE_CIPHERTEXT m, work + fma_slot.modulus
        RETURN
END_ROUTINE

%define constants               rdx
%assign BLOCK_VECTORS           4
%assign SEALED_VECTORS          4
NAME_REGISTERS window, narrow_window_0, narrow_window_1, narrow_window_2, narrow_window_3

; With a = a0 + a1 * B, the cross product comes first: then each square has columns to add to.
ROUTINE square_1536
        SEAL_WINDOW fma_slot.operand
        FOR_VECTORS TO_DOUBLES, queue, queue
        FOR_VECTORS TO_DOUBLES, x, window
        call    cross_pass_1536
        FOR_VECTORS vpaddq, window, window
%assign limb 0
%rep UPPER_LIMBS
  %if narrow_lane_%[limb] == IN_GPR
        add     narrow_at_%[limb], narrow_at_%[limb]
  %endif
  %assign limb limb + 1
%endrep
        vpaddq  held_vector, held_vector
        SPILL_WINDOW LOWER
        call    lower_square_1536
        call    reduce_1536
        ADD_SPILL LOWER
        UNSEAL_BESIDE window, fma_slot.operand
        FOR_VECTORS TO_DOUBLES, x, x
        BLOCK_PASS x, x, queue, BLOCK_LIMBS, PLUS_HELD | TWO_UP
        jmp     finish_1536
END_ROUTINE

; lower_square: the held columns and the window = queue * queue + B * the 14 held columns
ROUTINE lower_square_1536
        BLOCK_PASS queue, queue, held, BLOCK_LIMBS, FROM_ZERO | PLUS_HELD
        RETURN
END_ROUTINE

; lower_product: the same for x * queue
ROUTINE lower_product_1536
        BLOCK_PASS x, queue, held, BLOCK_LIMBS, FROM_ZERO | PLUS_HELD
        RETURN
END_ROUTINE

; middle_product: x and the window = the 14 lower and 16 upper columns of queue * x + window
ROUTINE middle_product_1536
        BLOCK_PASS queue, x, x, UPPER_LIMBS, 0
        RETURN
END_ROUTINE

; multiply: by b, the number at offset eax or the table's entry
;
; Each product of blocks shares a factor with the next. Sealing b1 is quicker than a second look-up.
ROUTINE multiply_1536
        REMEMBER fma_var.factor, eax
        FOR_VECTORS TO_DOUBLES, window, window
        SEAL_WINDOW fma_slot.operand + LOWER
        lea     rsi, [work + UPPER]
        call    fetch_factor_1536
        FOR_VECTORS vmovdqa, window, x
        SEAL_WINDOW fma_slot.operand + UPPER
        FOR_VECTORS vmovdqa, x, window
        FOR_VECTORS TO_DOUBLES, queue, queue
        call    cross_pass_1536                 ; a0 * b1
        SPILL_WINDOW LOWER

        lea     rsi, [work + LOWER]
        call    fetch_factor_1536
        call    lower_product_1536              ; a0 * b0
        FOR_VECTORS vmovdqa, queue, x
        UNSEAL_BESIDE both, fma_slot.operand + LOWER
        call    middle_product_1536             ; a1 * b0
        FOR_VECTORS vmovdqa, queue, x
        SPILL_WINDOW UPPER
        FOR_VECTORS vmovdqa, window, queue
        call    reduce_1536

        ADD_SPILL LOWER
        ADD_SPILL UPPER
        UNSEAL_BESIDE window, fma_slot.operand + UPPER
        vpermq  queue_0, x_2, 10_01_00_11b      ; two limbs up
        vpermq  queue_1, x_3, 10_01_00_11b
        vmovdqa queue_2, x_0
        vmovdqa queue_3, x_1
        UNSEAL_BESIDE both, fma_slot.operand + LOWER
        BLOCK_PASS x, queue, queue, BLOCK_LIMBS, PLUS_HELD | TWO_UP     ; a1 * b1
        jmp     finish_1536
END_ROUTINE

; Also keeps m's two lowest limbs, for which its sealed block has no room.
ROUTINE begin_arithmetic_1536
        UNSEAL  [work + slot.prime]
        vmovq   rax, xmm0
        vpextrq rdx, xmm0, 1
        mov     rcx, rax
        and     rax, [limb_masks]
        movq    mm2, rax
        shr     rcx, LIMB_BITS
        shl     rdx, SPARE_BITS
        or      rcx, rdx
        and     rcx, [limb_masks]
        movq    mm3, rcx
        KEEP_ROUND_KEYS
        RETURN
END_ROUTINE
