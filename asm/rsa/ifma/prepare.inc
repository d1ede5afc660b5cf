; SPDX-License-Identifier: MIT OR GPL-2.0-only
; The step that blinds the input c and builds the window table. For a random r and u = c * r^(e-1),
;
;       c^dp = (u * r)^(dp-1) * u  mod p
;
; so the table's base is u * r, which whoever chose c cannot predict, and nothing is inverted.

; draw_blinding_value: A = a number from keystream, above 0 and below M
;
; Requires   M set up
;
; Register      Entry   Exit
; A             -       r, which is taken to be in Montgomery form
; B, rcx, rdx   -       dirty
ROUTINE LOCAL(draw_blinding_value)
        mov     edx, SLOT_BLINDING
        mov     ecx, this_step
        call    LOCAL(keystream)
        EACH_REGISTER vmovdqa64 B_r, SUM_r
        POWER_OF_TWO A, 0
        call    LOCAL(multiply)
        call    LOCAL(reduce_fully)
        EACH_REGISTER vpsrlq A_r, A_r, 1                ; leaves room to make it odd
        vpbroadcastq T0, [ifma_one]
        vporq   A0{LOWEST_LANE}, A0, T0
        RETURN
END_ROUTINE

; blind_input: A = u * r, with u sealed as SLOT_UNBLINDER, both in Montgomery form
;
; Requires   M set up for `prime`
;
; Register                         Entry   Exit
; A                                -       the blinded input
; B, rcx, rdx, rsi, exponent_bit   -       dirty
ROUTINE LOCAL(blind_input)
        FETCH_OVER_R fetch_input
        call    LOCAL(times_r_squared)
        mov     edx, SLOT_INPUT
        call    LOCAL(seal)
        call    LOCAL(draw_blinding_value)
        call    LOCAL(raise_to_e_less_one)
        mov     edx, SLOT_INPUT
        call    LOCAL(multiply_by_slot)
        mov     edx, SLOT_UNBLINDER
        call    LOCAL(seal)
        mov     edx, SLOT_BASE
        jmp     LOCAL(multiply_by_slot)
END_ROUTINE

; prepare_step: seals `prime`, its exponent less one, the unblinder, the table and the first power
;
; Register     Entry   Exit
; eax          -       RR_MORE
; all others   -       dirty
ROUTINE LOCAL(prepare_step)
        call    LOCAL(fetch_prime)
%ifdef RR_PLANT_SPILL                   ; the memory scanner's control
        EACH_REGISTER vmovdqa64 [work + rr_work_size - VECTOR_BYTES * (r + 1)], M_r
%endif
        EACH_REGISTER vmovdqa64 A_r, M_r
        mov     edx, SLOT_PRIME
        call    LOCAL(seal)

        FETCH_SECRET SECRET_DP, digit_plan
        POWER_OF_TWO A, 0
        EACH_REGISTER vpxorq A_r, A_r, B_r              ; the exponent is odd
        mov     edx, SLOT_EXPONENT
        call    LOCAL(seal)

        FETCH_SECRET SECRET_RR_P
        POWER_OF_TWO A, 2 * SPARE_BITS
        call    LOCAL(multiply)                         ; R, which stands for 1
        xor     edx, edx
        call    LOCAL(seal_entry)
        POWER_SLOT this_step
        call    LOCAL(seal)

        call    LOCAL(blind_input)
        EACH_REGISTER vmovdqa64 B_r, A_r
        mov     edx, 1
        call    LOCAL(seal_entry)
.next_entry:
        inc     edx
        call    LOCAL(multiply)
        call    LOCAL(seal_entry)
        cmp     edx, TABLE_ENTRIES - 1
        jb      .next_entry
        mov     eax, RR_MORE
        RETURN
END_ROUTINE
