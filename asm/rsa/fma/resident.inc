; SPDX-License-Identifier: MIT OR GPL-2.0-only
; Montgomery arithmetic for 1024-bit primes, on twenty limbs that stay in registers. R = 2^1040.
;
; A number's four lowest limbs are integers in GPRs, and the other sixteen are a block. While the
; vectors add one digit's products, MULX finds the quotient's next digit. Sealed, the four lowest
; limbs are a fifth vector. shape.inc has the routines' contracts.
;
; Between routines the accumulator is the sum, before its carries. Its columns are signed, and below
; 2^59 in magnitude. Only what follows knows whether the carries must be exact: a squaring makes do
; with balanced limbs, which lie between -2^51 and 2^51 + 2^9, so that no carry causes another.
;
; Register     Name             Holds
; ymm0-3       a                the accumulator's limbs, within a product
; ymm4-6       digit, quotient  the digits that a round multiplies by; and `half`
; ymm7-10      window           the sum
; ymm11-14     m                the modulus; for half of a multiplication, the other factor
; r8-r11       column           the sum's lowest columns
; r12-r15      m_low
; rbx, rbp,    a_low            a's lowest limbs. Meanwhile `work` is in an MM register
; rsi, rdi
; rcx          constants

%assign BLOCK_VECTORS           4
%assign SEALED_VECTORS          5
%assign FIRST_VECTOR_LIMB       4
%assign CROWDED                 0
%assign KEYS_IN_GPRS            0
%assign KEY_IN_MM0              NO_KEY
%ifdef FMA_VAES                         ; by measurement, a second stem gains only without VAES
  %assign KEY_IN_LANE           3
  %assign KEY_IN_MM2            NO_KEY
%else
  %assign KEY_IN_LANE           2
  %assign KEY_IN_MM2            4
%endif

%define digit           ymm4
%define quotient        ymm5
%define half            ymm6
%define constants       rcx
%define work_mm         mm0

NAME_REGISTERS a, ymm0, ymm1, ymm2, ymm3
NAME_REGISTERS window, ymm7, ymm8, ymm9, ymm10
NAME_REGISTERS m, ymm11, ymm12, ymm13, ymm14
NAME_REGISTERS b, m_0, m_1, m_2, m_3, quotient
NAME_REGISTERS column, r8, r9, r10, r11
NAME_REGISTERS m_low, r12, r13, r14, r15
NAME_REGISTERS a_low, rbx, rbp, rsi, rdi

; AVX2 has no signed shift of 64 bits. So before its carries each of the window's columns gets the lift,
; which makes it positive. The lowest gets LIFT_CARRY too, and then the lifts add up to a multiple of R.
LIFT_CARRY              equ 1 << 8
LIFT                    equ LIFT_CARRY * LIMB_MASK

CONSTANTS
lift:                   times 4 dq LIFT
lift_and_half_limb:     times 4 dq LIFT + HALF_LIMB
; 2^52 + 2^51. Its bits, plus an integer of either sign, are the double that is greater by as much.
balanced_zero:          times 4 dq LOW_EXPONENT << LIMB_BITS | HALF_LIMB
half_limb:              dq HALF_LIMB

; RETIRE_VECTOR_COLUMN gpr, constant: adds the window's lowest column to the GPR, and shifts it out.
; The column that enters starts as that constant, or as zero.
%macro RETIRE_VECTOR_COLUMN 1-2
        vmovq   rax, XMM(window_0)
        add     %1, rax
%if %0 == 2
        SHIFT_DOWN window_0, %2
%else
        SHIFT_DOWN window_0
%endif
%endmacro

; START_COLUMNS: the sum = 0
%macro START_COLUMNS 0
%assign %%r 0
%rep 4
        vmovdqa window_%[%%r], [.first + 32 * %%r]
        xor     column_%[%%r], column_%[%%r]
  %assign %%r %%r + 1
%endrep
%endmacro

; SQUARE_LOW_LIMBS lowest, sum: adds the products a_low_i * a_low_j with i + j = sum, given the
; number of the lowest column. The limbs are signed. Uses rax and rdx.
%macro SQUARE_LOW_LIMBS 2
%assign %%lower %2 - (%1)
%assign %%upper %%lower + 1
%assign %%i 0
%rep 4
  %assign %%j %2 - %%i
  %if %%i <= %%j && %%j < 4
        mov     rax, a_low_%[%%i]
        shl     rax, SPARE_BITS
    %if %%i == %%j
        imul    a_low_%[%%j]
    %else
        lea     rdx, [a_low_%[%%j] + a_low_%[%%j]]
        imul    rdx
    %endif
        add     column_%[%%upper], rdx
        shr     rax, SPARE_BITS
        add     column_%[%%lower], rax
  %endif
  %assign %%i %%i + 1
%endrep
%endmacro

; SQUARING_GPR_ROUND round: the GPRs' part of that round, if there is one.
%macro SQUARING_GPR_ROUND 1
%if %1 < 20
        SQUARE_LOW_LIMBS %1, %1 + 1
        FIND_QUOTIENT_DIGIT
        CLEAR_COLUMN 4
%endif
%endmacro

; BROADCAST_QUOTIENT: `quotient` = the shifted digit in rdx, which is left dirty.
%macro BROADCAST_QUOTIENT 0
        shr     rdx, SPARE_BITS
        BROADCAST_LIMB quotient, rdx
%endmacro

; BROADCAST_OWN_LIMB: `digit` = the limb of a that this round takes. Uses rax.
%macro BROADCAST_OWN_LIMB 0
%assign %%own round % 4
%if round < 4
        mov     rax, [balanced_zero]
        add     rax, a_low_%[round]
        vmovq   XMM(digit), rax
        vpbroadcastq digit, XMM(digit)
        vsubpd  digit, digit, [balanced_zero]
%elif loop_turns > 1
        vmovdqa digit, [constants + pass.turns_lane]
        vpermd  digit, digit, a_%[%%own]
%else
        vpermq  digit, a_%[%%own], 0x55 * (round / 4 - 1)
%endif
%endmacro

; ADD_OWN_PRODUCT r: adds a_r times that digit, as often as a * a needs it.
;
; A digit from the GPRs meets every register twice over. A digit from the block meets its own register
; once, and each pair of registers meets in one order only, twice over.
%macro ADD_OWN_PRODUCT 1
%assign %%own round % 4
%assign %%distance (%1 + 4 - %%own) % 4
%if round < 4 || %%distance == 1 || (%%distance == 2 && %%own < 2)
        ADD_PRODUCT a, %1, digit, 2, balanced
%elif %%distance == 0
        ADD_PRODUCT a, %1, digit, 1, balanced
%endif
%endmacro

; FOUR_SQUARING_ROUNDS: the GPRs run a round ahead, so that the vectors need not wait for the quotient.
;
; Rounds 4 to 15 are alike, and so may loop: SQUARE_LOW_LIMBS has no products left for them.
%macro FOUR_SQUARING_ROUNDS 0
%rep 4
        BROADCAST_OWN_LIMB
        ADD_PRODUCT m, 0, quotient
        ADD_OWN_PRODUCT 0
  %if round < 4                         ; columns 20-23 enter, and end in the GPRs, out of .last's reach
        RETIRE_VECTOR_COLUMN column_2, [.fresh + 8 * round]
  %else
        RETIRE_VECTOR_COLUMN %cond(round < 19, column_2, column_3)
  %endif
  %assign %%r 1
  %rep 3
        ADD_PRODUCT m, %%r, quotient
        ADD_OWN_PRODUCT %%r
    %assign %%r %%r + 1
  %endrep
  %if round < 19
        BROADCAST_QUOTIENT
  %endif
        SQUARING_GPR_ROUND round + 2
        END_ROUND
%endrep
%endmacro

; SQUARING_PASS: adds a * a and a multiple of m that clears twenty columns.
%macro SQUARING_PASS 0
        BEGIN_PASS
        SQUARE_LOW_LIMBS 0, 0
        SQUARING_GPR_ROUND 0
        BROADCAST_QUOTIENT
        SQUARING_GPR_ROUND 1
        FOUR_SQUARING_ROUNDS
        BEGIN_LOOP 3
        FOUR_SQUARING_ROUNDS
        END_LOOP
        FOUR_SQUARING_ROUNDS
        CANCEL_FIELDS .last
CONSTANTS
.first:
        CANCELLING_BLOCK 4
.last:
        CANCELLING_BLOCK 24
.fresh:
%assign %%column 20
%rep 4
        CANCELLING_LIMB %%column
  %assign %%column %%column + 1
%endrep
        times 3 dq 0                    ; SHIFT_DOWN reads a whole vector
        section .text
%endmacro

; CARRY_COLUMNS: each of the GPRs' columns keeps 52 bits. What they carry, and LIFT_CARRY, goes to the
; lowest lane of `digit`. Uses rax.
%macro CARRY_COLUMNS 0
%assign %%i 0
%rep 4
  %if %%i
        add     column_%[%%i], rax
  %endif
        mov     rax, column_%[%%i]
        sar     rax, LIMB_BITS
        and     column_%[%%i], [limb_masks]
  %assign %%i %%i + 1
%endrep
        add     rax, LIFT_CARRY
        vmovq   XMM(digit), rax
%endmacro

; BALANCE: a = the sum, in balanced limbs. Each is its column's remainder, from -2^51 up, plus the
; carry from the column below. Those in GPRs are below 2^51. Leaves the sum dirty.
%macro BALANCE 0
%assign %%r 0
%rep 4
  %assign %%next (%%r + 1) % 4
        add     column_%[%%r], [half_limb]
        vpaddq  window_%[%%r], window_%[%%r], [lift_and_half_limb]
        vpsrlq  a_%[%%next], window_%[%%r], LIMB_BITS
  %assign %%r %%r + 1
%endrep
        CARRY_COLUMNS
        vpermq  a_0, a_0, 10_01_00_11b
        vpblendd a_0, a_0, digit, 11b
        vmovdqa half, [balanced_zero]
%assign %%r 0
%rep 4
        mov     a_low_%[%%r], column_%[%%r]
        sub     a_low_%[%%r], [half_limb]
        vpand   window_%[%%r], window_%[%%r], [limb_masks]
        vpor    window_%[%%r], window_%[%%r], [two_to_52]
        vpsubq  a_%[%%r], half, a_%[%%r]        ; 2^52 + 2^51 - carry
        vsubpd  a_%[%%r], window_%[%%r], a_%[%%r]
  %assign %%r %%r + 1
%endrep
%endmacro

; carry_resident: makes the sum's carries exactly, so that its columns are limbs
;
; Register                 Exit
; digit, half, rax, rcx    dirty
ROUTINE carry_resident
        CARRY_COLUMNS
%assign vector 0
%rep 4
        vpaddq  window_%[vector], window_%[vector], [lift]
  %assign vector vector + 1
%endrep
        CARRY_ALONG_LANES window, half
        vpblendd half, half, digit, 11b
        vpaddq  window_0, window_0, half
        CLASSIFY_LANES window, eax, ecx, digit, half
        LOOK_AHEAD digit
        FINISH_CARRIES window, digit, 0, half
        RETURN
END_ROUTINE

ROUTINE square_1024
        BALANCE
        START_COLUMNS
        SQUARING_PASS
        movq    work, work_mm
        RETURN
END_ROUTINE

; VECTOR_ROUND block, digit: the vectors' part of a round, after the GPRs'.
%macro VECTOR_ROUND 2
        ADD_PRODUCT %1, 0, %2
        ADD_PRODUCT %1, 1, %2
        ADD_PRODUCT %1, 2, %2
        RETIRE_VECTOR_COLUMN column_3, [.fresh]
        ADD_PRODUCT %1, 3, %2
        END_ROUND
%endmacro

; RESIDENT_PRODUCT_ROUND register: takes a digit from the lowest lane of a register of b, and shifts in
; the column that is complete.
%macro RESIDENT_PRODUCT_ROUND 1
        vmovq   rdx, XMM(%1)
        shl     rdx, SPARE_BITS
        vpbroadcastq digit, XMM(%1)
        TO_DOUBLES digit, digit
        ADD_LOWER_HALF column_0, a_low_0
        vmovq   XMM(half), column_0
        SHIFT_DOWN %1, half
        ADD_UPPER_PRODUCTS a_low, 4
        VECTOR_ROUND a, digit
%endmacro

; reduce_resident: the sum = (the sum + a * R) / R mod m, where the sum has twenty columns, and so has
; a. Restores `work`.
ROUTINE reduce_resident
        CANCEL_FIELDS .first
        BEGIN_PASS
        FIND_QUOTIENT_DIGIT
        BEGIN_LOOP 5
%rep 4
        rorx    rax, rdx, SPARE_BITS
        BROADCAST_LIMB quotient, rax
        CLEAR_COLUMN 4
        FIND_QUOTIENT_DIGIT
        VECTOR_ROUND m, quotient
%endrep
        END_LOOP
        CANCEL_FIELDS .last
        STEADY_CONSTANTS
        FOR_VECTORS vpaddq, window, window, a
        FOR_VECTORS add, column, a_low
        movq    work, work_mm
        RETURN
END_ROUTINE

; product_resident: b and the sum = the lower and upper columns of a * b, where b is integers
ROUTINE product_resident
        START_COLUMNS
        BEGIN_PASS
%rep 4
        RESIDENT_PRODUCT_ROUND b_4
%endrep
        BEGIN_LOOP 4
        FOR_VECTORS RESIDENT_PRODUCT_ROUND, b
        END_LOOP
        CANCEL_FIELDS .last
        STEADY_CONSTANTS
        RETURN
END_ROUTINE

; keystream_resident: b = the keystream of the counter in both lanes of a_1. Leaves ymm0-4, `half`
; and rdx dirty.
ROUTINE keystream_resident
        NAME_REGISTERS spare, a_3, digit, half
        BLOCK_KEYSTREAM b, 5, a_0, a_1, a_2, spare, 3
        RETURN
END_ROUTINE

; unseal_resident: b = the number sealed at rsi. Leaves the same registers dirty.
ROUTINE unseal_resident
        vbroadcasti128 a_1, [rsi + sealed_block.counter]
        call    keystream_resident
        APPLY_CIPHERTEXT b, 5
        VERIFY_BLOCK a_0, a_1
        RETURN
END_ROUTINE

ROUTINE multiply_by_entry_1024
        call    carry_resident
        lea     rsi, [work + fma_slot.table]
        ENTRY_COUNTER a_1
        call    keystream_resident
        APPLY_ENTRY b, a_0, a_1, a_2
        jmp     multiply_resident_by_b
END_ROUTINE

ROUTINE multiply_by_factor_1024
        call    carry_resident
        lea     rsi, [work + fma_slot.factor]
        call    unseal_resident
        jmp     multiply_resident_by_b
END_ROUTINE

; multiply_resident_by_b: b has taken m's registers, so m is unsealed again once b is spent
;
; Requires   the sum's carries made
ROUTINE multiply_resident_by_b
        FOR_VECTORS TO_DOUBLES, a, window
        FOR_VECTORS mov, a_low, column
        call    product_resident
        FOR_VECTORS vmovdqa, a, window
        FOR_VECTORS vmovdqa, window, b
        FOR_VECTORS mov, a_low, column
        TO_GPRS column, b_4

        movq    rax, work_mm
        add     rax, fma_slot.modulus
        vbroadcasti128 quotient, [rax + sealed_block.counter]
        BLOCK_KEYSTREAM m, 4, digit, quotient, half
        APPLY_CIPHERTEXT m, 4, rax
        FOR_VECTORS TO_DOUBLES, m, m
        VERIFY_BLOCK digit, half, rax
        jmp     reduce_resident
END_ROUTINE

ROUTINE begin_arithmetic_1024
        movq    work_mm, work
        KEEP_ROUND_KEYS
        RETURN
END_ROUTINE

ROUTINE import_modulus_1024
        IMPORT_NUMBER fma_slot.modulus, slot.prime
        RETURN
END_ROUTINE

ROUTINE load_1024
        call    unseal_resident
        FOR_VECTORS vmovdqa, window, b
        TO_GPRS column, b_4
        lea     rsi, [work + fma_slot.modulus]
        call    unseal_resident
        FOR_VECTORS TO_DOUBLES, m, m
        TO_GPRS m_low, b_4
        PLANT_SPILL m_0
        RETURN
END_ROUTINE

ROUTINE store_1024
        call    carry_resident
        TAKE_COUNTER a_1
        call    keystream_resident
        FROM_GPRS digit, column, half
        FOR_VECTORS vpxor, b, b, window
        vpxor   b_4, b_4, digit
        STORE_CIPHERTEXT b
        RETURN
END_ROUTINE

ROUTINE seal_transit_1024
        FOR_VECTORS vmovdqa, window, transit
        TO_GPRS column, transit_4
        jmp     store_1024
END_ROUTINE

ROUTINE unseal_transit_1024
        call    unseal_resident
        FOR_VECTORS vmovdqa, transit, b
        vmovdqa transit_4, b_4
        RETURN
END_ROUTINE

%undef quotient
%undef work_mm
